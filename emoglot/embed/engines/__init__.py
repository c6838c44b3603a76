"""What runs an encoder: CTranslate2 on a CPU, torch on a GPU."""
