import pytest

from veneer.errors import InputError
from veneer.files.price_csv import read_prices
from veneer.karpenter.pricing import Price

HEADER = "instance_type,capacity_type,price\n"
CLEAN = HEADER + "m5.large,on-demand,0.096\nm5.8xlarge,spot,1.536\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "p.csv").write_bytes(text.encode(encoding))
        return read_prices(str(tmp_path / "p.csv"))

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.upper().replace(",", " , "), "utf-8"),
        (CLEAN + CLEAN, "utf-8"),
        (CLEAN.replace(HEADER, HEADER + ",,USD/h\n") + "Total,,1.632", "utf-8"),
        (CLEAN.replace("0.096", "\uff10\uff0e\uff10\uff19\uff16"), "utf-8"),
        ("Prices, by instance type\n,,\n" + CLEAN.replace("\n", ",,\n,,\n\n"), "utf-8"),
        (
            "sep=;\nInstance Type;Capacity Type;Price ($/h)\n"
            "m5.large;On Demand;0,096 $\nm5.8xlarge;Spot;1,536 $",
            "utf-8",
        ),
        (HEADER + 'm5.large,OnDemand,"0,096"\nm5.8xlarge,spot,"$1,536"', "utf-8"),
        (HEADER + "m5.large,on_demand,9.6E-02\nm5.8xlarge,spot,USD\u00a01.536", "utf-8"),
        (
            'price,why,capacity_type,zone,instance_type\n.096,"a,\nb",on-demand,,m5.large\n1.536,,spot,,m5.8xlarge',
            "utf-8",
        ),
    ],
)
def test_saved_any_way_it_reads_the_same(read, text, encoding):
    assert read(text, encoding) == [
        Price("m5.large", "on-demand", "", 0.096),
        Price("m5.8xlarge", "spot", "", 1.536),
    ]


def test_zones_keep_their_own_prices(read):
    found = read("instance_type,capacity_type,price,zone\nm5.large,spot,1,us-west-2a\nm5.large,spot,2")
    assert [(price.zone, price.dollars) for price in found] == [("us-west-2a", 1), ("", 2)]


@pytest.mark.parametrize("number", ['"1,234.50"', '"1.234,50"', "1 234.5"])
def test_thousands_beside_decimals_are_no_riddle(read, number):
    assert read(f"{HEADER}u-6tb1.metal,spot,{number}")[0].dollars == 1234.5


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", ":1: found no instance_type, capacity_type or price column"),
        ("title\ninstance_type,capacity_type,cost", ":2: found no price column"),
        ("instance_type,capacity_type,price,Price USD", ":1: two columns could be the price"),
        (HEADER, "a header and no prices"),
        (HEADER + 'm5.large,spot,"1,536"', ':2: the "," in "1,536" could mark thousands or decimals'),
        (HEADER + 'm5.large,spot,"0,5"\nc5.large,spot,1.536', ':3: the "." in "1.536" could mark'),
        (HEADER + "m5.large,spot,0,096", ":2: has more cells than the header"),
        (HEADER.replace("\n", ",zone\n") + "m5.large,spot,1,096", ':2: "096" is not a zone'),
        (CLEAN + "\nm5.large,on-demand,0.1", ":5: m5.large on-demand has another price on line 2"),
        (CLEAN + "m5.large,preemptible,1", ':4: "preemptible" is not a capacity type'),
        (CLEAN + ",spot,0.04", ':4: "" is not an instance type'),
        (CLEAN + "c5.large,spot,0", ":4: a price of 0"),
        (CLEAN + 'c5.large,spot,"1' + "\n1" * 100_000, ":4: not valid CSV"),
        (
            HEADER.replace("\n", ",notes\n") + 'm5.large,spot,1,"old\nc5.large,spot,2,',
            ":2: a quote opens here",
        ),
        (
            HEADER.replace("\n", ",notes\n") + 'm5.large,spot,1,"a\nc5.large,spot,2,b"',
            ":2: a quote opens here",
        ),
        *(
            (f"{CLEAN}c5.large,spot,{bad}", ":4: .* is not a price")
            for bad in ("", "-1", "NaN", "inf", "N/A", "\u20ac1", "1.2.3")
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_what_is_unclear_is_refused_with_its_line(read, text, error):
    with pytest.raises(InputError, match=error):
        read(text)
