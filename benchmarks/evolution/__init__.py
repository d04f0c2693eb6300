"""Evolution against DEAP and pycma."""


def run():
    from benchmarks import harness
    from benchmarks.evolution import balancing, breeding, racing, sphere

    breeding.run()
    balancing.run()
    sphere.run()
    racing.run()
    harness.report_versions("deap", "cma")
