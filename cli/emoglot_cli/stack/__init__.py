"""The local stack: Postgres, Redis and the worker pools, run from `EMOGLOT_HOME`."""
