from sso.study.sweep.outcome import read_cells as read_cells  # FORWARD
