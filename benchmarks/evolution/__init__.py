"""Evolution against DEAP and pycma."""


def run():
    from benchmarks import harness
    from benchmarks.evolution import balancing, breeding

    breeding.run()
    balancing.run()
    harness.report_versions("deap", "cma")
