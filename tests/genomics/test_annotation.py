import gzip
import tarfile

import pysam
import pytest

from tests.genomics.toy import CDS, PROTEIN, Gene, mapped, rows_of, write_genome
from tests.support import shared_data
from tolva import InputError
from tolva.genomics import annotation as annotation_module
from tolva.genomics.annotation import read_annotation
from tolva.genomics.contigs import ContigNames
from tolva.genomics.genes import Genes
from tolva.inputs.fasta import read_records


def written(gene, /, **attributes):
    """The gene's features of the types given, with these attributes."""
    lines = [gene.line(*f, attributes[f[0]]) for f in gene.features() if f[0] in attributes]
    if "gene" in attributes:
        lines.append(gene.line("gene", *gene.features()[0][1:], attributes["gene"]))
    return "".join(lines)


def gtf(gene, attributes):
    """The stop codon is a line of its own, outside the CDS."""
    stop = sorted(gene.places[-3:])
    lines = [gene.line("stop_codon", stop[0], stop[-1], 0, attributes)]
    for kind, start, end, phase in gene.features()[1:]:
        if kind == "CDS" and start <= stop[0] <= end:
            start, end = (start, end - 3) if gene.strand == "+" else (start + 3, end)
        lines.append(gene.line(kind, start, end, phase, attributes))
    return "".join(sorted(lines))


STYLES = {
    ("ENST1", "ONE"): lambda gene: written(
        gene,
        gene="ID=gene:ENSG1;Name=ONE;gene_id=ENSG1",
        mRNA="ID=transcript:ENST1;Parent=gene:ENSG1;Name=ONE-201;transcript_id=ENST1;version=2",
        exon="Parent=transcript:ENST1",
        CDS="ID=CDS:ENSP1;Parent=transcript:ENST1;protein_id=ENSP1",
    ),
    ("NM_1.3", "A;B"): lambda gene: written(
        gene,
        gene="ID=gene-A;Name=A%3BB",
        mRNA="ID=rna-NM_1.3;Parent=gene-A;transcript_id=NM_1.3",
        CDS="ID=cds-NP_1.1;Parent=rna-NM_1.3;gene=A%3BB;protein_id=NP_1.1",
    ),
    ("WP_1.1", "thrA"): lambda gene: written(
        gene,
        gene="ID=gene-b1;Name=thrA;locus_tag=b1",
        CDS="ID=cds-WP_1.1;Parent=gene-b1;protein_id=WP_1.1;transl_table=11",
    ),
    ("X_01", "X_01"): lambda gene: (
        written(gene, CDS="ID=X_01;locus_tag=X_01") + "##FASTA\n>a\nAC\n"
    ),
    ("1_1", "1_1"): lambda gene: written(gene, CDS="ID=1_1;partial=00;").replace("\n", "\r\n"),
    ("ENST2", "TWO"): lambda gene: gtf(
        gene, 'gene_id "G"; transcript_id "ENST2"; gene_name "TWO";'
    ),
    ("g1.t1", "g1"): lambda gene: (
        written(gene, gene="g1", mRNA="g1.t1") + gtf(gene, 'transcript_id "g1.t1"; gene_id "g1";')
    ),
    ("WP_2.1", "b2"): lambda gene: gtf(
        gene, 'gene_id "b2"; transcript_id "unassigned_transcript_7"; protein_id "WP_2.1";'
    ),
}


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("names", STYLES, ids=lambda names: names[0])
def test_every_annotator_gives_the_same_answer(tmp_path, names, strand):
    gene = Gene(strand=strand)
    variants = [gene.change(7, "T"), gene.change(29, "A"), gene.change(40, "C")]
    rows = mapped(tmp_path, gene, variants, annotation=STYLES[names](gene))
    assert rows["transcript", "gene"].unique().rows() == [names]
    assert rows["hgvs_p", "flags"].rows() == [
        ("p.Arg3Cys", None),
        ("p.Gly10Asp", "near_splice_site"),
        ("p.Ter14GlnextTer?", None),
    ]


def isoforms(gene, short_tags="", long_tags=""):
    features = gene.features()
    text = gene.gff().replace("ID=T1;", f"ID=T1;{long_tags};")
    text += gene.line(*features[0], f"ID=T2;Parent=gONE;{short_tags}")
    return text + gene.line(*features[2], "Parent=T2")


@pytest.mark.parametrize(
    ("short_tags", "long_tags", "which", "expected"),
    [
        ("", "", "canonical", ["T1"]),
        ("", "", "all", ["T1", "T2"]),
        ("", "biotype=nonsense_mediated_decay", "canonical", ["T2"]),
        ("tag=basic,Ensembl_canonical", "", "canonical", ["T2"]),
        ("tag=MANE Select", "tag=Ensembl_canonical", "canonical", ["T2"]),
        ("tag=MANE_Select", "tag=MANE_Plus_Clinical", "canonical", ["T1", "T2"]),
    ],
)
def test_the_choice_of_transcripts(tmp_path, short_tags, long_tags, which, expected):
    gene = Gene()
    annotation = isoforms(gene, short_tags, long_tags)
    rows = mapped(tmp_path, gene, [gene.change(7, "T")], annotation=annotation, transcripts=which)
    assert rows["transcript"].to_list() == expected


def test_installed_mane_decides_where_the_file_has_no_tags(tmp_path, home):
    gene = Gene()
    genes = Genes(*write_genome(tmp_path, gene, annotation=isoforms(gene)).values(), home)
    assert genes.choose({"T2": "select"}).to_list() == [False, True]


def test_copies_of_a_transcript_keep_their_own_proteins(tmp_path):
    copies = Gene(contig="chrX"), Gene(CDS.replace("CGC", "CAC"), contig="chrY")
    texts = ["{}:{} {}>{}".format(*gene.change(7, "T")) for gene in copies]
    rows = rows_of(*texts, **write_genome(tmp_path, *copies))
    assert rows["protein", "substitution"].rows() == [("T1", "R3C"), ("T1#2", "H3Y")]


def proteins_of(folder, home, sequence, lines):
    (folder / "g.fa").write_text(f">c\n{sequence}\n")
    (folder / "g.gff").write_text(
        "".join("c\t.\t" + "\t".join(row.split()) + "\n" for row in lines)
    )
    genes = Genes(folder / "g.fa", folder / "g.gff", home)
    return [genes.translation(number).protein for number in range(len(genes.transcripts))]


def test_a_gene_across_the_origin_of_a_circle(tmp_path, home):
    lines = ["region 1 62 . + . ID=c;Is_circular=true", "CDS 53 94 . + 0 ID=a"]
    assert proteins_of(tmp_path, home, CDS[10:] + "C" * 20 + CDS[:10], lines) == [PROTEIN]


def test_trans_splicing_follows_the_order_of_the_file(tmp_path, home):
    lines = [f"CDS {part} ID=a;exception=trans-splicing" for part in ("53 62 . + 0", "1 32 . + 2")]
    assert proteins_of(tmp_path, home, CDS[10:] + "C" * 20 + CDS[:10], lines) == [PROTEIN]


def test_a_viral_gene_with_two_products_and_a_slipping_ribosome(tmp_path, home):
    lines = [
        "gene 1 17 . + . ID=g",
        "CDS 1 6 . + 0 ID=ab;Parent=g;protein_id=ab",
        "CDS 6 17 . + 0 ID=ab;Parent=g;protein_id=ab",
        "CDS 1 12 . + 0 ID=a;Parent=g;protein_id=a",
    ]
    assert proteins_of(tmp_path, home, "ATGAACGGGTAAGCTAA", lines) == ["MNRVS", "MNG"]


@pytest.mark.parametrize("form", ["lower", "gzip", "bgzip", "ragged", "crlf"])
def test_any_genome_file_is_indexed_without_touching_its_folder(tmp_path, form):
    gene, folder = Gene(), tmp_path / "read-only"
    folder.mkdir()
    files = write_genome(folder, gene)
    bases = gene.sequence
    text = {
        "lower": f">chr1\n{bases.lower()}",
        "ragged": f">other\nAC\n\n>chr1 text\n{bases[:7]}\n{bases[7:90]}\n\n{bases[90:]}\n",
        "crlf": f">chr1\r\n{bases[:100]}\r\n{bases[100:]}\r\n",
    }.get(form, f">chr1\n{bases}\n")
    opener = {"gzip": gzip.open, "bgzip": pysam.BGZFile}.get(form, open)
    with opener(str(files["genome"]), "wb") as file:
        file.write(text.encode())
    for _ in range(2):
        rows = rows_of("{}:{} {}>{}".format(*gene.change(35, "A")), **files)
        assert rows["substitution"].to_list() == ["I12N"]
    assert set(folder.iterdir()) == set(files.values())


def test_indexes_follow_changed_files_and_survive_damage(tmp_path, home, monkeypatch):
    monkeypatch.setattr(annotation_module, "_WORTH_CACHING", 0)
    for gene in (Gene(), Gene(strand="-", intron=50)):
        files = write_genome(tmp_path, gene)
        assert Genes(*files.values(), home).translation(0).protein == PROTEIN
    [index] = home.root.glob("genome-indexes/*/segments.parquet")
    index.write_bytes(index.read_bytes()[:20])
    assert Genes(*files.values(), home).translation(0).protein == PROTEIN


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("annotation", "chr1\t.\tgene\t1\t9\t.\t+\t.\tID=g\n", "no CDS lines"),
        ("annotation", Gene().gff() + "chr1\t.\tCDS\t5", "line 9: a CDS needs nine columns"),
        ("annotation", Gene(contig="scaffold9").gff(), "has scaffold9, and the genome chr1"),
        ("genome", Gene().gff(), "not a genome in FASTA format"),
        ("genome", "", "not a genome in FASTA format"),
    ],
)
def test_unusable_files_are_named(tmp_path, name, text, complaint):
    files = write_genome(tmp_path, Gene())
    files[name].write_text(text)
    with pytest.raises(InputError, match=complaint):
        rows_of("chr1:37 C>T", **files)


def test_names_of_contigs():
    lengths = {"chr1": 248956422, "chr1H": 9, "chrM": 9, "NC_003071.7": 9, "Pt": 9}
    names = ContigNames(lengths, [["NC_003071.7", "2"]])
    expected = {"1": 0, "Chr01": 0, "NC_000001.11": 0, "1H": 1, "MT": 2, "Chr2": 3, "ChrC": 4}
    assert {name: names.find(name) for name in expected} == expected
    assert [names.find(name) for name in ("NC_000001.10", "H", "chr11", "")] == [None] * 4
    assert ContigNames({"chr1": 9, "Chr01": 9}).find("1") is None


def test_proteins_equal_those_of_gffread(tmp_path, home):
    with tarfile.open(shared_data("genomic/gffread_example.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    expected = {
        record.sequence.rstrip(".") for record in read_records(tmp_path / "transcripts_prot.fa")
    }
    for name in ("annotation.gff", "annotation.gtf"):
        genes = Genes(tmp_path / "genome.fa", tmp_path / name, home)
        assert {genes.translation(n).protein for n in range(len(genes.transcripts))} == expected


def test_ensembls_gtf_and_gff3_agree():
    def segments(suffix):
        transcripts, segments, *_ = read_annotation(
            shared_data(f"genomic/GRCh38_chr21_excerpt.{suffix}.gz")
        )
        named = transcripts[segments["transcript"], ["name", "gene"]]
        return set(named.hstack(segments.drop("transcript")).rows())

    from_gtf = segments("gtf")
    assert len(from_gtf) > 250
    assert from_gtf <= segments("gff")
