"""weibo-search's CSV. Its times are as Weibo's pages show them, in China's zone."""

from emoglot.corpus.table_presets import TablePreset

PRESET = TablePreset(
    "weibo-search", ("微博正文", "发布时间"), {"text": ("微博正文",)}, zone="Asia/Shanghai"
)
