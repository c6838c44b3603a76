"""What a pipeline is: its definition, its folder, the presets, and the contract of a stage."""
