from concurrent.futures import ThreadPoolExecutor

from tests.genomics.toy import Gene, write_genome
from tolva.genomics.genes import loaded_genes


def test_genes_are_shared_until_a_file_changes(home, tmp_path):
    genome, annotation = write_genome(tmp_path, Gene()).values()
    first = loaded_genes(genome, annotation, home, ())
    assert loaded_genes(genome, annotation, home, ()) is first
    assert loaded_genes(genome, annotation, home, ["4"]) is not first
    annotation.write_text(annotation.read_text().replace("ONE", "RENAMED"))
    assert loaded_genes(genome, annotation, home, ()).transcripts["gene"][0] == "RENAMED"


def test_each_user_of_kept_genes_is_told_of_absent_contigs(home, tmp_path, caplog):
    genome, annotation = write_genome(tmp_path, Gene()).values()
    with annotation.open("a") as stream:
        stream.write("unplaced\t.\tCDS\t1\t9\t.\t+\t0\tID=lost;Parent=lost_transcript\n")
    for _ in range(2):
        loaded_genes(genome, annotation, home, ())
    assert caplog.text.count("lacks these contigs of the annotation: unplaced") == 2


def test_threads_may_share_a_genome(home, tmp_path):
    genome = loaded_genes(*write_genome(tmp_path, Gene()).values(), home, ()).genome
    starts = list(range(1, 100)) * 50
    expected = [genome.fetch(0, start, start + 30) for start in starts]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda start: genome.fetch(0, start, start + 30), starts)) == expected
