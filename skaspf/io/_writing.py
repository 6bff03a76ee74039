"""Writing a protein as PDB or mmCIF."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from skaspf.core.atoms import ATOMS
from skaspf.core.protein import Protein
from skaspf.core.samples import require_protein
from skaspf.io._coordinates import CONFIDENCE_TITLE
from skaspf.io._errors import StrPath
from skaspf.io._files import open_binary, split_name
from skaspf.io._output import atomic_write

_FORMATS: dict[str, Literal["pdb", "cif"]] = {".pdb": "pdb", ".ent": "pdb", ".cif": "cif", ".mmcif": "cif"}
_PDB_NUMBERS = range(-999, 10_000)
_SUBCHAIN = "A"
_OWN_TITLE = "SKASPF MODEL"
_TITLE_REACH = 16_000  # bytes; in mmCIF the title follows the sequence


def _places(protein: Protein, seen: np.ndarray, format: str) -> list[tuple[int, str]]:
    """Return the author's numbers and insertion codes, or 1 to L where they repeat or do not fit."""
    places = list(zip(protein.residue_numbers.tolist(), protein.insertion_codes.tolist(), strict=True))
    written = {places[k] for k in np.flatnonzero(seen)}
    fits = format != "pdb" or all(number in _PDB_NUMBERS for number, _ in written)
    return places if fits and len(written) == seen.sum() else [(k + 1, "") for k in range(len(protein))]


def _structure(
    protein: Protein, coordinates: np.ndarray, places: list[tuple[int, str]], chain_name: str, title: str
) -> Any:
    import gemmi

    names = gemmi.expand_one_letter_sequence(protein.sequence.replace("J", "X"), gemmi.ResidueKind.AA)
    b_factors = np.zeros(len(protein)) if protein.confidence is None else 100 * np.nan_to_num(protein.confidence)
    blanks = [gemmi.Atom() for _ in ATOMS]
    for atom, name in zip(blanks, ATOMS, strict=True):
        atom.name, atom.element, atom.occ = name, gemmi.Element(name[0]), 1.0
    chain = gemmi.Chain(chain_name)
    for k, positions in enumerate(coordinates.astype(float).round(3).tolist()):
        residue = gemmi.Residue()
        residue.name, residue.seqid, residue.label_seq = names[k], gemmi.SeqId(places[k][0], places[k][1] or " "), k + 1
        residue.subchain, residue.entity_id, residue.entity_type = _SUBCHAIN, "1", gemmi.EntityType.Polymer
        residue.het_flag = "A"
        for atom, position in zip(blanks, positions, strict=True):
            if not math.isnan(position[0]) and (atom.name, residue.name) != ("CB", "GLY"):
                atom.pos, atom.b_iso = gemmi.Position(*position), round(float(b_factors[k]), 2)
                residue.add_atom(atom)
        if len(residue):
            chain.add_residue(residue)

    entity = gemmi.Entity("1")
    entity.entity_type, entity.polymer_type = gemmi.EntityType.Polymer, gemmi.PolymerType.PeptideL
    entity.subchains, entity.full_sequence = [_SUBCHAIN], names
    structure = gemmi.Structure()
    structure.name = re.sub(r"[^\w.-]", "_", protein.id, flags=re.ASCII)[:60] or "protein"
    structure.spacegroup_hm = "P 1"
    structure.entities.append(entity)
    structure.add_model(gemmi.Model(1)).add_chain(chain)
    title = title or (structure.name if protein.confidence is None else "MODEL")
    structure.info["_struct.title"] = title if protein.confidence is None else f"{title}, WITH {CONFIDENCE_TITLE}"
    structure.info["_struct_keywords.pdbx_keywords"] = "PROTEIN"  # makes the HEADER, without which DSSP expects mmCIF
    return structure


def _mmcif(structure: Any, seen: np.ndarray, places: list[tuple[int, str]]) -> str:
    """Return mmCIF with the table that ties the sequence to the author's numbers, by which DSSP finds residues."""
    import gemmi

    document = structure.make_mmcif_document(gemmi.MmcifOutputGroups(True, auth_all=True))
    chain = structure[0][0].name
    columns = "asym_id entity_id seq_id mon_id ndb_seq_num pdb_seq_num auth_seq_num pdb_mon_id auth_mon_id"
    scheme = document[0].init_loop(
        "_pdbx_poly_seq_scheme.", [*columns.split(), "pdb_strand_id", "pdb_ins_code", "hetero"]
    )
    for k, (name, (number, code)) in enumerate(zip(structure.entities[0].full_sequence, places, strict=True)):
        author = [str(number), name, name] if seen[k] else ["?"] * 3
        scheme.add_row([_SUBCHAIN, "1", str(k + 1), name, str(k + 1), str(number), *author, chain, code or ".", "n"])
    return document.as_string()


def protein_text(protein: Protein, format: Literal["pdb", "cif"] = "pdb", *, chain: str = "A") -> str:
    """Return what `write_protein` would write, as a string."""
    return _text(protein, format, chain)


def _text(protein: Protein, format: str, chain: str, title: str = "") -> str:
    require_protein(protein=protein)
    if format not in ("pdb", "cif"):
        raise ValueError(f"format must be 'pdb' or 'cif', not {format!r}")
    if not re.fullmatch("[A-Za-z0-9]" if format == "pdb" else "[A-Za-z0-9]{1,4}", chain):
        raise ValueError(f"a chain id is one letter or digit in PDB, and up to four in mmCIF, not {chain!r}")
    if protein.coordinates is None or np.isnan(protein.coordinates).all():
        raise ValueError(f"{protein.id} has no coordinates to write; use write_fasta, or build a model first")
    if format == "pdb" and (np.nanmin(protein.coordinates) <= -1000 or np.nanmax(protein.coordinates) >= 10_000):
        raise ValueError(f"the coordinates of {protein.id} do not fit the columns of a PDB file; write mmCIF")
    seen = ~np.isnan(protein.coordinates).all(axis=(1, 2))
    places = _places(protein, seen, format)
    structure = _structure(protein, protein.coordinates, places, chain, title)
    return structure.make_pdb_string() if format == "pdb" else _mmcif(structure, seen, places)


def write_protein(protein: Protein, path: StrPath, *, chain: str = "A") -> None:
    """Write a protein's backbone and Cβ atoms as a PDB or mmCIF file, with its full sequence.

    Its confidence × 100 goes into the B-factor column. The author's numbering is kept unless it repeats or does
    not fit the format.

    Parameters
    ----------
    protein : Protein
    path : path
        Ends in ``.pdb``, ``.ent``, ``.cif`` or ``.mmcif``, and then in ``.gz`` if it is to be compressed.
    chain : str, default="A"
        The chain id: one letter or digit in PDB, and up to four in mmCIF.
    """
    _write(protein, path, chain)


def _write(protein: Protein, path: StrPath, chain: str, title: str = "") -> None:
    if (format := _FORMATS.get(split_name(path)[1])) is None:
        raise ValueError(f"{path}: the extension names no structure format; end the name in .pdb or .cif")
    text = _text(protein, format, chain, title)
    with atomic_write(path) as file:
        file.write(text)


def write_own_model(model: Protein, path: Path) -> None:
    """Write a command's model, marked so that it is never taken for evidence. Only another such is replaced."""
    if path.exists() and not is_own_model(path):
        raise ValueError(f"{path} is a structure that skaspf did not build; give another --output")
    _write(model, path, "A", _OWN_TITLE)


def is_own_model(path: StrPath) -> bool:
    """Tell whether a file is from `write_own_model`. One that cannot be read is not."""
    with suppress(OSError, ValueError), open_binary(path) as stream:
        return _OWN_TITLE.encode() in stream.read(_TITLE_REACH)
    return False
