"""How well `sso.advise` predicts, and the experiments of Zgeras, Brehm and Akselrod."""
