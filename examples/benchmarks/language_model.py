"""`DistogramRegressor` and `LanguageModelClassifier`, beside ESM-2's own contact heads.

    python examples/benchmarks/language_model.py [alone] [heads] [libraries] [secondary] [--set validation]

``libraries`` embeds the 8,451 domains the first time, which takes a minute on a GPU and half an hour on two cores.
"""

import argparse
import time

import numpy as np
from libraries import RULES, excluded
from reference_data import capsids, psicov150, scop_domains
from scipy.stats import spearmanr
from secondary_data import cb513
from template_maps import calibration_error

from skaspf import DistogramRegressor
from skaspf.cli.console import table
from skaspf.metrics import distance_lddt, map_scores, q3_score, sov_score, top_contact_precision
from skaspf.secondary import LanguageModelClassifier

MEASURES = ("top_l_long", "precision", "recall", "mcc", "lddt", "mae")


def report(title, model, sets, rule=None):
    """Print each set's scores and time, and how well the model knows its own errors."""
    rows, confidence, lddt = [], [], []
    model.predict("MKTAYIAKQR")  # loading is not timed
    for name, proteins in sets.items():
        exclusions = [excluded(protein.sequence, rule) if rule else () for protein in proteins]
        methods, start = (model.predict, model.predict_contacts, model.predict_confidence), time.perf_counter()
        results = [
            [call(p.sequence, exclude=ids)[0] for call in methods] for p, ids in zip(proteins, exclusions, strict=True)
        ]
        seconds = (time.perf_counter() - start) / len(proteins)
        maps, contacts, sureness = zip(*results, strict=True)
        scores = map_scores(proteins, maps, MEASURES, contacts=contacts)
        rows.append([name, *(scores[measure] for measure in MEASURES), calibration_error(proteins, contacts), seconds])
        if name == "capsids":
            short = zip(*((p, c) for p, c in zip(proteins, contacts, strict=True) if len(p) <= 700), strict=True)
            title += f" (capsids up to 700 residues: top-L {top_contact_precision(*short):.3f})"
        confidence += sureness
        lddt += list(distance_lddt(proteins, maps, average=None))
    table(["set", *MEASURES, "calibration error", "s a chain"], rows, title)
    print(f"Rank correlation of confidence with lDDT: {spearmanr(confidence, lddt).statistic:.3f}")


def alone(sets):
    report("From the sequence alone", DistogramRegressor.pretrained(), sets)


def libraries(sets):
    splits = ("train",) if "validation" in sets else ("train", "validation", "test")
    model = DistogramRegressor.pretrained().fit([d.protein for d in scop_domains() if d.split in splits])
    for rule in RULES:
        report(f'With the "{rule}" library', model, sets, rule)


def heads(sets):
    """Run the contact heads as transformers offers them, in float32."""
    import torch
    from transformers import AutoTokenizer, EsmForMaskedLM

    rows = []
    for backbone in ("facebook/esm2_t30_150M_UR50D", "facebook/esm2_t33_650M_UR50D"):
        tokenizer = AutoTokenizer.from_pretrained(backbone)
        model = EsmForMaskedLM.from_pretrained(backbone, attn_implementation="eager").eval()
        for name, proteins in sets.items():
            short, start = [protein for protein in proteins if len(protein) <= 700], time.perf_counter()
            with torch.inference_mode():
                inputs = (tokenizer(protein.sequence, return_tensors="pt") for protein in short)
                contacts = [model.predict_contacts(x.input_ids, x.attention_mask)[0].numpy() for x in inputs]
            seconds = (time.perf_counter() - start) / len(short)
            rows.append([backbone, name, top_contact_precision(short, contacts), seconds])
    table(["model", "set", "top_l_long", "s a chain"], rows, "ESM-2's own heads, on chains up to 700 residues")


def secondary(sets):
    chains = cb513().lone()
    three, eight = LanguageModelClassifier.pretrained(), LanguageModelClassifier.pretrained(reduction=None)
    start = time.perf_counter()
    states = np.array([[model.predict(protein)[0] for model in (three, eight)] for protein in chains.X], object)
    speed = sum(map(len, chains.X)) / (time.perf_counter() - start)
    scores = q3_score(chains.y, states[:, 0]), sov_score(chains.y, states[:, 0])
    q8 = q3_score(chains.y, states[:, 1], reduction=None)
    table(["Q3", "SOV", "Q8", "residues a second"], [[*scores, q8, round(speed)]], "CB513, dssp reduction")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (alone, heads, libraries, secondary)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--set", action="append", choices=["psicov150", "capsids", "validation"])
    options = parser.parse_args()
    loaders = {
        "psicov150": psicov150,
        "capsids": capsids,
        "validation": lambda: [domain.protein for domain in scop_domains("validation")],
    }
    chosen = {name: loaders[name]() for name in options.set or ("psicov150", "capsids")}
    for name in options.parts or parts:
        parts[name](chosen)
