import pytest

from benchmarks.places import score
from hubbub.errors import InputError
from hubbub.settings import Settings
from hubbub.signal import Location
from tests.resolve.marked import entities, settled


def location(marked="Hello", **fields):
    found = settled(marked, **fields)[1].location
    return found and (found.name, found.origin, found.precision)


@pytest.mark.parametrize(
    ("profile", "name", "precision"),
    [
        ("Portland, ME", "Portland, Maine", "town"),
        ("portland maine", "Portland, Maine", "town"),
        ("Portland", "Portland", "town"),
        ("Greater Adelaide area", "Adelaide", "town"),
        ("USA", "United States", "country"),
        ("España", "Spain", "country"),
        ("Texas, USA", "Texas", "region"),
        ("Nowheresburg, Ohio", "Ohio", "region"),
        ("Campinas - SP", "Campinas", "town"),
        ("London, Ontario, Canada", "London, Ontario", "town"),
        ("ÜT: 53.80,-1.55", "Leeds", "town"),
        ("Madrid-España", "Madrid", "town"),
        ("📍NYC | LA", "New York City", "town"),
    ],
)
def test_profiles(profile, name, precision):
    assert location(tags={"author_location": [profile]}) == (name, "profile", precision)


@pytest.mark.parametrize(
    "profile", ["somewhere nice", "Earth", "home", "in your heart", "Worldwide", "she/her", "Paradise", "🌍", "hell"]
)
def test_profiles_that_name_no_place(profile):
    assert location(tags={"author_location": [profile]}) is None


def test_coordinates_come_before_the_platforms_place_the_text_and_the_profile():
    tags = {"author_location": ["Lisbon"], "place": ["Madrid, Spain"]}
    assert location("In [Oslo/place]", tags=tags, location=Location(51.51, -0.12)) == ("London", "coordinates", "point")
    assert location("In [Oslo/place]", tags=tags) == ("Madrid", "place", "town")
    assert location("In [Oslo/place]", tags={"author_location": ["Lisbon"]}) == ("Oslo", "text", "town")


def test_zero_coordinates_and_an_earlier_analysis_give_no_location():
    assert location(location=Location(0.0, 0.0)) is None
    assert location(location=Location(59.9, 10.7, "text", "town", "Oslo", "NO")) is None


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ("[Paris/place] is wet", "Paris"),
        ("[Paris/place], Texas is wet", "Paris, Texas"),
        ("[Perth/place], [Dundee/place] and [Aberdeen/place] are wet", "Perth, Scotland"),
        ("[Georgia/place], [Alabama/place] and [Atlanta/place]", "Georgia, US"),
        ("going [home/place]", ""),
    ],
)
def test_context_decides_between_namesakes(marked, name):
    assert entities(marked)[0].name == name


def test_a_street_is_put_in_the_one_town_that_its_text_is_about():
    _, analysis = settled("[Tarro Street/place] in [Adelaide/place] is shut. Avoid [Tarro Street/place].")
    street, town, _ = analysis.entities
    assert (street.name, street.lat, street.lon) == ("Tarro Street", town.lat, town.lon)
    assert analysis.location.name == "Adelaide"
    assert entities("[Tarro Street/place] is shut, from [Adelaide/place] to [Tokyo/place]")[0].lat is None


def test_the_authors_profile_and_the_workspaces_countries_decide_too(ws):
    assert entities("[Birmingham/place]", tags={"author_location": ["Hoover, AL"]})[0].name == "Birmingham, Alabama"
    ws.settings = Settings.model_validate({"names": {"countries": ["us"]}})
    assert entities("[Cambridge/place]", workspace=ws)[0].lon < -70


@pytest.mark.parametrize(
    "marked", ["Stuck at ORD", "Stuck at [ORD]", "ORD-LAX again", "[ORD-LAX] again", "[ORD/place] is shut"]
)
def test_airport_codes(marked):
    found = settled(marked)[1].location
    assert "O'Hare" in found.name and found.precision == "point"


@pytest.mark.parametrize(
    "marked", ["An analyst at [UBS] said", "I AM SO MAD AT THE MAN", "Told to [CNN]", "flight LOL"]
)
def test_capitals_that_are_no_airports(marked):
    assert location(marked) is None


def test_own_places_are_found_and_win_over_namesakes(ws, tmp_path):
    path = tmp_path / "stations.csv"
    path.write_text(
        "Station;Latitude;Longitude;Aliases\nTarrowin Parkway;51,5;-0,1;TPW\n"
        "Reading;51,4;-0,9;\nVictoria;51,49;-0,14;\n"
    )
    assert ws.add_places(path) == ws.add_places(path) == len(ws.own_places()) == 3
    assert location("no seats from tarrowin parkway today", workspace=ws) == ("Tarrowin Parkway", "text", "point")
    assert location("Stuck at TPW", workspace=ws)[0] == "Tarrowin Parkway"
    assert entities("Late into [Victoria/person]", workspace=ws)[0].lat == 51.49
    assert location("Reading my book, still reading", workspace=ws) is None
    assert location("[Victoria Quill/person] spoke", workspace=ws) is None
    assert location(location=Location(51.501, -0.101, name="London"), workspace=ws)[0] == "Tarrowin Parkway"
    assert location(location=Location(51.52, -0.1, name="London"), workspace=ws)[0] == "London"
    ws.remove_places("stations")
    assert location("Stuck at TPW", workspace=ws) is None
    path.write_text("name,lat,lon\nTarrowin,151.2,-33.9\n")
    with pytest.raises(InputError, match="Tarrowin has '151"):
        ws.add_places(path)


@pytest.mark.parametrize("name", ["lgl", "geowebnews"])
def test_three_in_four_real_place_names_are_placed(shared, name):
    assert score(shared, name, ["train", "dev", "test"])[1] >= 0.75
