from tolva.inputs.scores import read_peers


def test_a_column_of_remarks_is_no_peer(tmp_path):
    (tmp_path / "peers.csv").write_text("protein,change,gene,mine\nQ06187,R28C,BTK,0.5\n")
    assert read_peers(tmp_path / "peers.csv").rows() == [("Q06187", "R28C", 0.5)]
