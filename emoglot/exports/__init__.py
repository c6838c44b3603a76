"""Writing labelled posts as CSV, JSON lines, Parquet, XLSX, or Stata's and SPSS's files."""

from emoglot.exports.layout import Layout, Rows
from emoglot.exports.pseudonyms import default_key
from emoglot.exports.tally import Tally
from emoglot.exports.targets import FORMATS, check_target
from emoglot.exports.writing import write_export

__all__ = ["FORMATS", "Layout", "Rows", "Tally", "check_target", "default_key", "write_export"]
