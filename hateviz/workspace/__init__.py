"""What pages, commands and notebooks all call. `api.Workspace` is its public face."""
