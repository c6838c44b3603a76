"""The `emoglot` command and the local stack."""
