"""PDB and mmCIF files, through gemmi, and Biopython's objects, as tables of atoms."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np

from skaspf.io._errors import ReadError, StrPath
from skaspf.io._files import not_text, open_binary, split_name
from skaspf.io._residues import OTHER, UNLISTED, Atoms, Header, Residues, gather_residues, one_letter

CONFIDENCE_TITLE = "CONFIDENCE X 100 AS B-FACTOR"
_PREDICTED_TITLES = ("ALPHAFOLD MONOMER", "ESMFOLD")

# Columns that some programs leave out. We do not need them, but gemmi reads no atoms without them.
_DISPENSABLE = {
    "_atom_site.id": "0",
    "_atom_site.type_symbol": "X",
    "_atom_site.label_alt_id": ".",
    "_atom_site.label_asym_id": "A",
}
_MMCIF_START = re.compile(rb"(?:\s|#[^\n]*)*+data_", re.IGNORECASE)
_END_OF_MODEL = re.compile(rb"ENDMDL(?<=\nENDMDL)")  # in this order, the search is several times faster
_ATOM_RECORDS = (b"ATOM", b"HETA")
_ATOM_WORDS = np.array(_ATOM_RECORDS).view("u4")
_TWO_LETTER_CHAIN = re.compile(rb"^ATOM.{13}(?:ALA|GLY|LEU|SER|VAL)\S", re.MULTILINE)


def _check_coordinates(data: bytes, path: StrPath) -> None:
    """Refuse coordinates that are not numbers in their columns, which gemmi would read as zero or in part."""
    for number, line in enumerate(data.splitlines(), 1):
        if line.startswith(_ATOM_RECORDS):
            try:
                float(line[30:38]), float(line[38:46]), float(line[46:54])
            except ValueError:
                found = line[30:54].decode(errors="replace")
                problem = f"columns 31–54 hold {found!r}, not three coordinates; mend the line or fetch the file again"
                raise ReadError(path, problem, number) from None


def _looks_regular(data: bytes) -> bool:
    """Tell quickly whether every atom has plain coordinates in their columns, and nothing in column 21."""
    padded = b"\n" + data + bytes(55)
    starts = np.flatnonzero(np.frombuffer(padded, np.uint8) == ord("\n")) + 1

    def fields(offset: int, dtype: str) -> np.ndarray:
        return np.ndarray(len(data) + 2, dtype, padded, offset, strides=1)[starts]

    records = fields(0, "u4")
    starts = starts[(records == _ATOM_WORDS[0]) | (records == _ATOM_WORDS[1])]
    xyz, points = fields(30, "S24").tobytes(), b"..." * len(starts)
    return xyz[4::8] == xyz.translate(None, b"0123456789 -") == points and fields(20, "S1").tobytes().isspace()


def _tidy(data: bytes) -> bytes:
    """Rewrite the atoms that gemmi would misplace.

    It takes the fourth letter of a simulation package's residue name for the chain, and merges residues that
    share a number and a name, however far apart they are, unless their segments differ.
    """
    import gemmi

    long_names = not _TWO_LETTER_CHAIN.search(data)
    lines = []
    for run, (residue, group) in enumerate(groupby(data.splitlines(), lambda line: line[17:27])):
        if long_names and residue[3:4].strip():
            letter = one_letter(residue[:4].decode(errors="replace").strip())
            name = (
                "HOH"
                if letter == OTHER
                else "LIG"
                if letter == UNLISTED
                else gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
            )
            residue = b"%3s %s" % (name.encode(), residue[4:])
        for line in group:
            is_atom = line.startswith(_ATOM_RECORDS)
            lines.append(b"%s%s%-45s%04X" % (line[:17], residue, line[27:72], run % 0x10000) if is_atom else line)
    return b"\n".join(lines)


def _parse(data: bytes, path: StrPath, is_mmcif: bool) -> Any:
    import gemmi

    try:
        if not is_mmcif:  # old files have other text where the element and the charge now stand
            return gemmi.read_pdb_string(data, max_line_length=76, ignore_ter=True)
        blocks = gemmi.cif.read_string(data)
        block = next((block for block in blocks if block.find_values("_atom_site.Cartn_x")), blocks[0])
        atoms = block.find_mmcif_category("_atom_site.")
        for tag, value in _DISPENSABLE.items():
            if atoms and not block.find_values(tag):
                atoms.ensure_loop()
                atoms.loop.add_columns([tag], value)
        return gemmi.make_structure_from_block(block)
    except (RuntimeError, ValueError, IndexError) as error:
        where = re.match(r"(?:Problem in line |\w+:)(\d+)(?::\d+\(\d+\))?:?\s*", str(error))
        cause = " ".join(str(error)[where.end() if where else 0 :].split())
        problem = f"not valid {'mmCIF' if is_mmcif else 'PDB'} ({cause}); mend it, or fetch the file again"
        raise ReadError(path, problem, int(where[1]) if where else None) from None


def _header(structure: Any, is_mmcif: bool) -> Header:
    header = Header(parents={found.res_id.name: found.parent_comp_id for found in structure.mod_residues})
    sequences = {entity.name: names for entity in structure.entities if (names := entity.full_sequence)}
    if not is_mmcif:
        header.sequences = {name.strip(): names for name, names in sequences.items()}
    elif sequences:
        for chain in structure[0]:
            if len(chain) and chain[0].entity_id in sequences:
                header.sequences.setdefault(chain.name, sequences[chain[0].entity_id])
    info = structure.info
    title = info["_struct.title"].upper() if "_struct.title" in info else ""
    header.has_confidence = title.startswith(_PREDICTED_TITLES) or title.endswith(CONFIDENCE_TITLE)
    return header


def _atoms(structure: Any, header: Header, *, by_serial: bool = False) -> Atoms:
    import gemmi

    try:
        flat: Any = gemmi.FlatStructure(structure)
    except RuntimeError:  # it holds no name of eight characters or more
        for chain in structure[0]:
            chain.name = header.short_name(chain.name)
            for residue in chain:
                residue.name, residue.subchain, residue.entity_id = residue.name[:7], "", ""
        flat = gemmi.FlatStructure(structure)
    flat.strings_as_numbers = False
    atoms = Atoms(
        flat.atom_names,
        flat.chain_ids,
        flat.residue_names,
        flat.resnums,
        flat.icodes,
        flat.altlocs,
        flat.het_flags == ord("H"),
        flat.pos,
        flat.occ,
        flat.b_iso,
    )
    if by_serial:
        order = np.argsort(flat.serials, kind="stable")
        atoms = Atoms(*[column[order] for column in atoms])
    return atoms


def read_residues(path: StrPath) -> tuple[Residues, Header]:
    """Return the amino acids of the first model in a PDB or mmCIF file."""
    with open_binary(path) as stream:
        data = stream.read()
    if b"\0" in data[:200]:
        raise not_text(path)
    if not data.isascii():  # one byte to a column
        data = data.decode("utf-8-sig", "replace").replace("\xa0", " ").encode("ascii", "replace")
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    is_mmcif = bool(_MMCIF_START.match(data)) or ("cif" in split_name(path)[1] and b"_atom_site." in data)
    if not is_mmcif:
        if end := _END_OF_MODEL.search(data):
            data = data[: end.start()]
        if not _looks_regular(data):
            _check_coordinates(data, path)
            data = _tidy(data)
    structure = _parse(data, path, is_mmcif)
    del structure[1:]
    if not len(structure) or not len(structure[0]):
        raise ReadError(path, "it holds no atoms, so no protein; give a PDB or mmCIF file with coordinates")
    header = _header(structure, is_mmcif)
    header.has_confidence |= is_mmcif and b"_ma_qa_metric_local" in data
    residues, merged = gather_residues(_atoms(structure, header), header)
    if merged:
        structure = structure if is_mmcif else _parse(_tidy(data), path, is_mmcif)
        residues, _ = gather_residues(_atoms(structure, header, by_serial=is_mmcif), header)
    return residues, header


def biopython_residues(chains: Iterable[Any]) -> tuple[Residues, Header]:
    """Return the amino acids of some ``Bio.PDB`` chains."""
    header = Header()
    rows = [
        (
            atom.get_name(),
            header.short_name(str(chain.id).strip()).encode(),
            residue.get_resname().strip(),
            residue.id[1],
            ord(residue.id[2]),
            ord(atom.get_altloc().strip() or "\0"),
            residue.id[0] != " ",
            atom.coord,
            atom.occupancy or 0,
            atom.bfactor or 0,
        )
        for chain in chains
        for residue in chain.get_unpacked_list()
        for atom in residue.get_unpacked_list()
    ]
    table = np.array(rows, "S8,S8,S8,i4,i1,i1,?,(3,)f8,f4,f4")
    return gather_residues(Atoms._make(table[name].copy() for name in table.dtype.names or ()), header)[0], header
