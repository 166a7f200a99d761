"""Other readings of what the paper leaves open, each at its 4 dB and 100 ms."""

from dataclasses import replace

from unhiss.enhancement.catalogue import find_method
from unhiss.separation import Hybrid, Iva, Pairwise, multistage
from unhiss.studies.multistage2021.printed import SmoothedVariance
from unhiss.studies.multistage2021.trials import Scene, System, Trial, in_both_models

PART = "set-up"
AS_IN_TABLES = "As in the tables"
PRINTED_EQ_8 = "Eq. 8 as printed"


def other_setups(scene: Scene) -> list[Trial]:
    paper = multistage(Hybrid())
    fitting = paper.fitting
    assert isinstance(fitting, Iva)

    def trial(name: str, scene: Scene = scene, fitting: Iva = fitting) -> Trial:
        return Trial(PART, scene, in_both_models(name, replace(paper, fitting=fitting)))

    def eq_8(name: str, prior: SmoothedVariance) -> Trial:
        wiener = replace(find_method(paper.enhancer), prior=prior)
        return Trial(PART, scene, in_both_models(name, replace(paper, enhancer=wiener)))

    return [
        trial(AS_IN_TABLES),
        trial("Microphones 4 cm apart", scene.with_room(spacing=0.04)),
        trial("Microphones 1 m apart", scene.with_room(spacing=1.0)),
        trial("Noise added to each talker, before the room", replace(scene, noisy_talkers=True)),
        replace(trial("SDR against the dry voices"), against_voices=True),
        trial("Energy on a linear scale", fitting=replace(fitting, prior=Hybrid(scale="linear"))),
        trial("200 iterations", fitting=replace(fitting, iterations=200)),
        trial("Auxiliary-function updates", fitting=replace(fitting, update=Pairwise())),
        eq_8(PRINTED_EQ_8, SmoothedVariance()),
        eq_8("Eq. 8 with the noise's variance subtracted", SmoothedVariance("noise")),
        Trial(PART, scene, (System("No Wiener stage", 1, paper, None),)),
        Trial(PART, scene, in_both_models("unhiss's auto", "auto")),
    ]
