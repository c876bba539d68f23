"""Running trials: the budgeted objective, one trial, and whole runs."""
