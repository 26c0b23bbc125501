import os


def watch(result):
    if result.seed == 2 and result.nit == int(os.environ.get("INTERRUPT_AT", -1)):
        raise KeyboardInterrupt
