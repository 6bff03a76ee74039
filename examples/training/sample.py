"""Derive the chains of `skaspf.datasets.load_sample` from wwPDB entries that Debian ships.

    apt-get install theseus-examples python-biopython-doc
    python examples/training/sample.py

The wwPDB releases its entries under CC0. Each chain keeps its backbone, Cβ, sequence and numbering.
"""

import csv
from pathlib import Path

import gemmi

from skaspf.io import read_protein, write_protein

THESEUS = Path("/usr/share/doc/theseus/examples")
BIOPYTHON = Path("/usr/share/doc/python-biopython-doc/Tests/PDB")
SAMPLE = Path(__file__).resolve().parents[2] / "skaspf" / "datasets" / "sample"

# entry, chain, family, file
CHAINS = [
    ("1a8o", "A", "retroviral capsid C-terminal domain", BIOPYTHON / "1A8O.cif.gz"),
    ("1a7g", "E", "papillomavirus E2 DNA-binding domain", BIOPYTHON / "1A7G.cif.gz"),
    ("1lcd", "A", "lac repressor headpiece", BIOPYTHON / "1LCD.cif.gz"),
    ("1adz", "A", "Kunitz domain", THESEUS / "1adz.pdb.gz"),
    ("2sdf", "A", "chemokine", THESEUS / "2sdf.pdb.gz"),
    ("2ofg", "X", "heavy-metal-associated domain", BIOPYTHON / "2OFG.cif.gz"),
    ("4cup", "A", "bromodomain", BIOPYTHON / "4CUP.cif.gz"),
    ("7cfn", "N", "immunoglobulin variable domain", BIOPYTHON / "7CFN.cif.gz"),
    ("7cfn", "G", "G protein gamma subunit", BIOPYTHON / "7CFN.cif.gz"),
    ("7cfn", "B", "WD40 propeller", BIOPYTHON / "7CFN.cif.gz"),
    ("1s40", "A", "telomere-binding OB fold", THESEUS / "1s40.pdb.gz"),
    ("7ddo", "C", "coronavirus receptor-binding domain", BIOPYTHON / "7DDO.pdb.gz"),
    ("2xhe", "B", "syntaxin", BIOPYTHON / "2XHE.cif.gz"),
    ("1as5", "A", "conotoxin", BIOPYTHON / "1AS5.cif.gz"),
    ("1crj", "", "cytochrome c", THESEUS / "cytochromes/d1crj__.pdb.gz"),
    ("1yeb", "", "cytochrome c", THESEUS / "cytochromes/d1yeb__.pdb.gz"),
    ("1lfm", "A", "cytochrome c", THESEUS / "cytochromes/d1lfma_.pdb.gz"),
    ("1m60", "A", "cytochrome c", THESEUS / "cytochromes/d1m60a_.pdb.gz"),
    ("1kyo", "W", "cytochrome c", THESEUS / "cytochromes/d1kyow_.pdb.gz"),
    ("1a0j", "A", "trypsin-like protease", THESEUS / "trypsins/1A0J_A.pdb.gz"),
    ("1c1n", "A", "trypsin-like protease", THESEUS / "trypsins/1C1N_A.pdb.gz"),
    ("1hne", "E", "trypsin-like protease", THESEUS / "trypsins/1HNE_E.pdb.gz"),
    ("1os8", "A", "trypsin-like protease", THESEUS / "trypsins/1OS8_A.pdb.gz"),
    ("3rp2", "A", "trypsin-like protease", THESEUS / "trypsins/3RP2_A.pdb.gz"),
    ("4zhl", "U", "trypsin-like protease", BIOPYTHON / "4ZHL.cif.gz"),
    ("1a5z", "A", "lactate/malate dehydrogenase", THESEUS / "ldh/1a5z_A.pdb.gz"),
    ("1emd", "A", "lactate/malate dehydrogenase", THESEUS / "ldh/1emd_A.pdb.gz"),
    ("1mld", "A", "lactate/malate dehydrogenase", THESEUS / "ldh/1mld_A.pdb.gz"),
]


def main() -> None:
    with (SAMPLE / "chains.tsv").open("w", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["id", "entry", "chain", "family", "doi", "depositors"])
        for entry, chain, family, source in CHAINS:
            name = f"{entry}_{chain or 'A'}"
            write_protein(read_protein(source, chain), SAMPLE / f"{name}.pdb.gz", chain=chain or "A")
            header = gemmi.read_structure(str(source)) if ".cif" in source.name else gemmi.read_pdb(str(source), 72)
            authors = "; ".join(header.meta.authors) or "see the entry"
            table.writerow([name, entry.upper(), chain or "A", family, f"10.2210/pdb{entry}/pdb", authors])


if __name__ == "__main__":
    main()
