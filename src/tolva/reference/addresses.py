"""Every address that references come from. TOLVA_MIRROR redirects all of them."""

import os
from urllib.parse import urlsplit

ENSEMBL_RELEASE = 116
ENSEMBL_PLANTS_RELEASE = 63
MANE_RELEASE = "1.5"

ADDRESSES = {
    "uniprot": "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/complete/",
    "uniprot_rest": "https://rest.uniprot.org/uniprotkb/",
    "ontology": "https://purl.obolibrary.org/obo/go/",
    "mane": f"https://ftp.ncbi.nlm.nih.gov/refseq/MANE/MANE_human/release_{MANE_RELEASE}/",
    "ucsc": "https://hgdownload.soe.ucsc.edu/goldenPath/hg38/multiz100way/alignments/",
    "ensembl": f"https://ftp.ensembl.org/pub/release-{ENSEMBL_RELEASE}/",
    "ensembl_grch37": "https://ftp.ensembl.org/pub/grch37/release-87/",
    "ensembl_plants": f"https://ftp.ensemblgenomes.ebi.ac.uk/pub/plants/release-{ENSEMBL_PLANTS_RELEASE}/",
    "ensembl_rest": "https://rest.ensembl.org/",
    "alphafold": "https://alphafold.ebi.ac.uk/api/prediction/",
    "mmseqs": "https://github.com/soedinglab/MMseqs2/releases/download/18-8cc5c/",
}


def mirrored(address: str) -> str:
    """With a mirror, `https://host/path` is asked for as `MIRROR/host/path`."""
    mirror = os.environ.get("TOLVA_MIRROR", "").rstrip("/")
    if mirror and urlsplit(address).netloc != urlsplit(mirror).netloc:
        parts = urlsplit(address)
        query = f"?{parts.query}" if parts.query else ""
        return f"{mirror}/{parts.netloc}{parts.path}{query}"
    return address
