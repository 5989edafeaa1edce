from layoutcalc.cli.main import run

run()
