"""Evolution against DEAP and pycma."""


def run():
    from benchmarks import harness
    from benchmarks.evolution import balancing, breeding, racing

    breeding.run()
    balancing.run()
    racing.run()
    harness.report_versions("deap", "cma")
