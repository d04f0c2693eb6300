"""Evolve brains, networks and plain numbers from a fitness function, or fit brains to data."""

from gumption.evolve.evolution import Evolution
from gumption.evolve.fitting.fit import draft, fit
from gumption.evolve.fitting.result import Fit
from gumption.evolve.generation import Result, Scored
from gumption.evolve.genes import Genes, Subject
from gumption.evolve.gym import GymFitness
from gumption.evolve.network import Network
from gumption.evolve.trials import Trials

__all__ = [
    "Evolution",
    "Fit",
    "Genes",
    "GymFitness",
    "Network",
    "Result",
    "Scored",
    "Subject",
    "Trials",
    "draft",
    "fit",
]
