"""What runs a translator: CTranslate2 on a CPU, torch on a GPU."""
