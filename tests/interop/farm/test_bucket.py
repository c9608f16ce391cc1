"""The shared cache in a real S3 server, which checks signatures and rights."""

from conftest import counts

WALK = ("--clip", "walk")


def test_what_ci_built_is_a_download_for_a_reader(checkout, cluster, expected):
    assert checkout("ci", write=True).rigcast("build")["shared_cache"]["uploaded"] == len(expected)
    desk = checkout("desk")
    keys = {"RIGCAST_S3_ACCESS_KEY_ID": "reader", "RIGCAST_S3_SECRET_ACCESS_KEY": cluster.keys["reader"]}
    assert counts(desk.rigcast("build", **keys)) == [0, len(expected), 0, 0]
    assert desk.outputs() == expected


def test_a_local_cache_can_be_uploaded_later(checkout):
    desk = checkout("desk")
    built = desk.rigcast("build", *WALK)["built"]
    first, again = desk.rigcast("upload", *WALK), desk.rigcast("upload", *WALK)
    assert (first["uploaded"], first["solved"], again["uploaded"], again["present"]) == (built, 0, 0, built)


def test_a_refusal_is_one_warning_that_shows_no_keys(checkout, cluster):
    reader = {"RIGCAST_S3_ACCESS_KEY_ID": "reader", "RIGCAST_S3_SECRET_ACCESS_KEY": cluster.keys["reader"]}
    cases = {
        "SignatureDoesNotMatch": {"RIGCAST_S3_SECRET_ACCESS_KEY": "not-the-secret"},
        "InvalidAccessKeyId": {"RIGCAST_S3_ACCESS_KEY_ID": "not-the-id"},
        "NoSuchBucket": {"RIGCAST_SHARED_CACHE": "s3://no-such-bucket"},
        "AccessDenied": reader,
    }
    for code, variables in cases.items():
        result = checkout(code, write=True).rigcast("build", *WALK, RIGCAST_LOG="trace", **variables)
        assert counts(result) == [3, 0, 0, 0]
        assert result["said"].count("shared cache") == 1 and code in result["said"], result["said"]
        assert not any(secret in str(result) for secret in [*cluster.keys.values(), "not-the-"])
