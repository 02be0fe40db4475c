import pytest

from tongue_core.domain.sites import Location, MouthSide, Site, parse_site


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tongue", "tongue"),
        ("R lateral border of the tongue", "right lateral tongue"),
        ("left_cheek", "left buccal mucosa"),
        ("FOM", "floor of mouth"),
        ("Mandibular buccal gingiva", "lower gingiva"),
        ("lower labial mucosa", "lower lip"),
        ("Dorsum", "dorsal tongue"),
        ("left and right buccal mucosa", "buccal mucosa"),
        ("uvula", "soft palate"),
    ],
)
def test_a_site_is_read_as_clinicians_write_it(text, expected):
    assert str(parse_site(text)) == expected


@pytest.mark.parametrize("text", ["North", "Lip clinic", "Site 2", "Central", "left", "", None, "Floor 3"])
def test_a_hospital_is_no_site_of_the_mouth(text):
    assert parse_site(text) is None


def test_every_location_reads_back_as_itself():
    locations = [Location(site, side) for site in Site for side in (None, *MouthSide)]
    assert [parse_site(str(location)) for location in locations] == locations


def test_a_vaguer_location_could_be_an_exact_one_but_left_is_never_right():
    border = parse_site("left lateral tongue")
    assert border.could_be(parse_site("tongue")) and parse_site("tongue").could_be(border)
    assert not border.could_be(parse_site("right lateral tongue"))
    assert not border.could_be(parse_site("dorsal tongue"))
