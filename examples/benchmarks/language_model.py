"""`DistogramRegressor` and `LanguageModelClassifier`, beside ESM-2's own contact heads.

    python examples/benchmarks/language_model.py [maps] [heads] [secondary] [--set validation] [--every N]

``maps`` embeds the 8,451 domains the first time, which takes half a CPU-hour.
"""

import argparse
import time
from itertools import product

import numpy as np
from fold_protocol import remember_scan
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


def maps(sets):
    """Score the maps with each library and with none, and check how well the model knows its own errors."""
    splits = ("train",) if "validation" in sets else ("train", "validation", "test")
    helped = DistogramRegressor.pretrained().fit([d.protein for d in scop_domains() if d.split in splits])
    known = {template.id for template in helped.library_}
    remember_scan(helped.threader_)
    models = {"none": DistogramRegressor.pretrained()} | dict.fromkeys(RULES, helped)
    sureness = {rule: [] for rule in models}
    for name, proteins in sets.items():
        results, rows = {rule: [] for rule in models}, []
        for protein, (rule, model) in product(proteins, models.items()):  # in this order, a chain is read once
            ids = excluded(protein.sequence, rule) & known if rule in RULES else ()
            methods = model.predict, model.predict_contacts, model.predict_confidence
            results[rule].append([method(protein.sequence, exclude=ids)[0] for method in methods])
        for rule, found in results.items():
            distances, contacts, confidence = zip(*found, strict=True)
            scores = map_scores(proteins, distances, MEASURES, contacts=contacts)
            rows.append([rule, *scores.values(), calibration_error(proteins, contacts)])
            sureness[rule] += zip(confidence, distance_lddt(proteins, distances, average=None), strict=True)
        table(["library", *scores, "calibration error"], rows, name)
    rows = [[rule, spearmanr(pairs).statistic] for rule, pairs in sureness.items()]
    table(["library", "rank correlation"], rows, "Confidence against lDDT, over all the sets")


def contact_head(backbone):
    """Return a function that runs one of ESM-2's own contact heads, as transformers offers it."""
    import torch
    from transformers import AutoTokenizer, EsmForMaskedLM

    tokenizer = AutoTokenizer.from_pretrained(backbone)
    model = EsmForMaskedLM.from_pretrained(backbone, attn_implementation="eager").eval()

    @torch.inference_mode()
    def predict(sequence):
        tokens = tokenizer(sequence, return_tensors="pt")
        return model.predict_contacts(tokens.input_ids, tokens.attention_mask).numpy()

    return predict


def heads(sets):
    """Time the estimator beside ESM-2's own heads, on chains of up to 700 residues."""
    predictors = {name: contact_head(f"facebook/{name}_UR50D") for name in ("esm2_t30_150M", "esm2_t33_650M")}
    predictors["DistogramRegressor"], rows = DistogramRegressor.pretrained().predict_contacts, []
    for (name, proteins), (method, predict) in product(sets.items(), predictors.items()):
        predict("MKTAYIAKQR")  # loading is not timed
        short, start = [protein for protein in proteins if len(protein) <= 700], time.perf_counter()
        contacts = [predict(protein.sequence)[0] for protein in short]
        seconds = (time.perf_counter() - start) / len(short)
        rows.append([name, len(short), method, top_contact_precision(short, contacts, contact_range="long"), seconds])
    table(["set", "chains", "model", "top_l_long", "s a chain"], rows, "Beside ESM-2's own contact heads")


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
    parts = {part.__name__: part for part in (maps, heads, secondary)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--set", action="append", choices=["psicov150", "capsids", "validation"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth chain of a set")
    options = parser.parse_args()
    loaders = {
        "psicov150": psicov150,
        "capsids": capsids,
        "validation": lambda: [domain.protein for domain in scop_domains("validation")],
    }
    chosen = {name: loaders[name]()[:: options.every] for name in options.set or ("psicov150", "capsids")}
    for name in options.parts or parts:
        parts[name](chosen)
