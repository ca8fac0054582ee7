"""Each source of credentials, against a mock on loopback. Every endpoint is pointed at it."""

import json
import signal
import socket
import subprocess
import time
from dataclasses import dataclass

import pytest

from devkit.aws import SECRET, Aws, mock_aws, refusal
from devkit.command import Tarn, clean_environment

ROLE = "arn:aws:iam::123456789012:role/"
SAVED_AS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]


@dataclass
class Machine:
    """The command with no credentials yet, and a home directory."""

    tarn: Tarn
    aws: Aws
    env: dict

    def write(self, name, text, encoding="utf-8", newline="\n"):
        (self.tarn.cwd / name).write_text(text, encoding=encoding, newline=newline)

    def keys(self, source):
        made = self.aws.issue(source, temporary=False)
        return made["AccessKeyId"], made["SecretAccessKey"]

    def profile_keys(self, source):
        return "aws_access_key_id = {}\naws_secret_access_key = {}\n".format(*self.keys(source))

    def process_output(self):
        made = self.aws.issue("process")
        return json.dumps(made | {"Version": 1, "SessionToken": made["Token"]}, indent=1) + "\n"

    def error(self, code=1, **env):
        error = self.tarn("scan", "s3://tarn/missing.parquet", env=self.env | env, code=code).err
        assert SECRET not in error
        return error

    def source(self, **env):
        """Where the credentials that S3 accepted came from."""
        self.aws.stored.clear()
        assert "no such object" in self.error(code=3, **env)
        return self.aws.stored[-1].key.rpartition("-")[0]


@pytest.fixture
def machine(tmp_path, s3_options, s3_directory):
    (tmp_path / ".aws").mkdir()
    with mock_aws(s3_options) as aws:
        options = {"s3.retry.interval": "1 ms", "s3.retry.throttle.interval": "1 ms"}
        env = {
            "HOME": str(tmp_path),
            "AWS_CONFIG_FILE": "",
            "AWS_SHARED_CREDENTIALS_FILE": "",
            "AWS_ENDPOINT_URL": aws.url,
            "AWS_ENDPOINT_URL_STS": f"{aws.url}/sts",
            "AWS_CONTAINER_SERVICE_ENDPOINT": aws.url,
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": aws.url,
            "AWS_EC2_METADATA_DISABLED": "",
        }
        yield Machine(Tarn(tmp_path, str(tmp_path / "catalog.db"), s3_directory, options), aws, env)


def test_the_sources_are_asked_in_order(machine):
    assert "no S3 credentials" in machine.error()
    assert machine.aws.asked == []
    machine.tarn.options["s3.instance-role"] = "true"
    assert machine.source() == "instance"
    assert "AWS_EC2_METADATA_DISABLED" in machine.error(AWS_EC2_METADATA_DISABLED="TRUE")
    machine.env["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"] = "/container"
    assert machine.source() == "container"
    machine.write("output", machine.process_output())
    machine.write(".aws/config", "[default]\ncredential_process = cat 'output' ; true\n")
    assert machine.source() == "process"
    machine.write(".aws/credentials", f"[default]\n{machine.profile_keys('file')}")
    assert machine.source() == "file"
    machine.write("token", SECRET)
    machine.env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": f"{ROLE}web"}
    assert machine.source() == "web"
    machine.env["AWS_ACCESS_KEY_ID"], machine.env["AWS_SECRET_ACCESS_KEY"] = machine.keys("env")
    assert machine.source() == "env"
    options = machine.tarn.options
    options["s3.auth.profile.name"] = "default"
    assert machine.source() == "file"
    options["fs.s3.accessKeyId"], options["fs.s3.accessKeySecret"] = machine.keys("option")
    assert machine.source() == "option"


@pytest.mark.parametrize(
    ("provider", "source"),
    [
        ("com.amazonaws.auth.InstanceProfileCredentialsProvider", "instance"),
        ("org.apache.hadoop.fs.s3a.auth.IAMInstanceCredentialsProvider", "container"),
        ("a.SimpleAWSCredentialsProvider, a.IAMInstanceCredentialsProvider", "env"),
        ("org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider", "role"),
    ],
)
def test_hadoops_providers_choose_the_source(machine, provider, source):
    machine.env["AWS_ACCESS_KEY_ID"], machine.env["AWS_SECRET_ACCESS_KEY"] = machine.keys("env")
    machine.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{machine.aws.url}/container"
    machine.tarn.options["fs.s3a.assumed.role.arn"] = f"{ROLE}role"
    machine.tarn.options["fs.s3a.aws.credentials.provider"] = provider
    assert machine.source() == source


def test_a_role_from_options_is_assumed_with_all_its_settings(machine):
    policy = '{"Statement": [{"Resource": "a&b=é"}]}'
    settings = {
        "arn": f"{ROLE}writer",
        "session.name": "nightly",
        "session.duration": "30m",
        "external.id": "a+b",
        "policy": policy,
        "sts.endpoint": f"{machine.aws.url}/sts",
        "sts.endpoint.region": "eu-north-1",
    }
    machine.tarn.options |= {f"fs.s3a.assumed.role.{k}": v for k, v in settings.items()}
    assert "no S3 credentials" in machine.error()
    assert machine.source(AWS_CONTAINER_CREDENTIALS_RELATIVE_URI="/container") == "writer"
    asked = machine.aws.asked[-1]
    assert asked.key == "container-0" and asked.scope.endswith("/eu-north-1/sts/aws4_request")
    assert asked.form == {
        "Action": "AssumeRole",
        "Version": "2011-06-15",
        "RoleArn": f"{ROLE}writer",
        "RoleSessionName": "nightly",
        "DurationSeconds": "1800",
        "ExternalId": "a+b",
        "Policy": policy,
    }


@pytest.mark.parametrize(("encoding", "newline"), SAVED_AS)
def test_a_chain_of_roles_and_a_region_from_a_profile(machine, encoding, newline):
    config = f"""
[default]
region = us-west-1
[profile  lake ]  # the one in use
Region = "eu-west-3"   ; Paris
s3 =
    region = wrong
role_arn={ROLE}second \t
source_profile = hop
duration_seconds = 900

[profile hop]
role_arn = {ROLE}first
source_profile = user
[lake]
region = wrong
"""
    machine.write(".aws/config", config, encoding, newline)
    machine.write(".aws/credentials", f"[user]\n{machine.profile_keys('file')}", encoding, newline)
    assert machine.source(AWS_PROFILE="lake") == "second"
    assert [request.key for request in machine.aws.asked] == ["file-0", "first-1"]
    assert machine.aws.asked[1].form["DurationSeconds"] == "900"
    assert "/eu-west-3/s3/" in machine.aws.stored[0].scope


@pytest.mark.parametrize(("encoding", "newline"), SAVED_AS)
def test_tokens_and_a_programs_output_are_read_as_they_were_saved(machine, encoding, newline):
    machine.write("token", f"\n {SECRET}+/= \n\n", encoding, newline)
    machine.write("output", machine.process_output(), encoding, newline)
    config = f"[profile web]\nrole_arn={ROLE}web\nweb_identity_token_file=token\n"
    machine.write(".aws/config", f"{config}[profile run]\ncredential_process=cat output")
    assert machine.source(AWS_PROFILE="run") == "process"
    assert machine.source(AWS_PROFILE="web") == "web"
    assert machine.aws.asked[-1].form["WebIdentityToken"] == f"{SECRET}+/="
    machine.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{machine.aws.url}/container"
    assert machine.source(AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE="token") == "container"
    assert machine.aws.asked[-1].headers["authorization"] == f"{SECRET}+/="


@pytest.mark.parametrize(
    ("profile", "code", "message"),
    [
        (f"credential_process = echo {SECRET} >&2; exit 3", 1, "exited with status 3"),
        (f"credential_process = no-such-program {SECRET}", 1, "did not find its program"),
        (f"credential_process = echo '{{\"a\": {SECRET}}}'", 1, "not one JSON object"),
        ("credential_process = echo '{\"Version\": 2}'", 1, "Version is not"),
        ("credential_process = echo '{\"Version\": 1}'", 1, "has no AccessKeyId"),
        ("credential_process = yes", 1, "more than 1 MiB"),
        ("sso_session = work", 1, "single sign-on"),
        ("role_arn = r", 2, "exactly one of source_profile"),
        ("role_arn = r\nsource_profile = none", 1, "'none': it has no credentials"),
        ("role_arn=r\nsource_profile=b\n[profile b]\nrole_arn=r\nsource_profile=a", 2, "circle"),
        ("role_arn = r\nsource_profile = a\nmfa_serial = x", 1, "mfa_serial"),
        ("role_arn = r\ncredential_source = Ec2InstanceMetadata", 1, "s3.instance-role=true"),
        ("role_arn = r\nweb_identity_token_file = absent", 1, "token file absent: cannot open"),
        (f"role_arn = r\nweb_identity_token_file = eyJ{SECRET}", 2, "the token itself"),
        ("role_arn = r\nweb_identity_token_file = /dev/null", 1, "it is empty"),
        ("role_arn = r\nweb_identity_token_file = .aws/config", 2, "such as a line end"),
    ],
)
def test_a_profile_that_cannot_work_says_why(machine, profile, code, message):
    machine.write(".aws/config", f"[profile a]\n{profile}\n")
    # The container's credentials are somebody else's, and must not be used in its place.
    env = {"AWS_PROFILE": "a", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "/container"}
    assert message in machine.error(code, **env)
    assert machine.aws.asked == machine.aws.stored == []


@pytest.mark.parametrize("blank", ["\ufeff", "\xa0"])
def test_a_profile_that_was_pasted_or_appended_keeps_its_keys_to_itself(machine, blank):
    pasted = f"{blank}[b]\n" + machine.profile_keys("b").replace(" ", "\xa0")
    text = f"[default]\n{machine.profile_keys('a')}{blank}[c]\n{machine.profile_keys('c')}{pasted}"
    machine.write(".aws/credentials", text)
    assert [machine.source(AWS_PROFILE=name) for name in ("", "b", "c")] == ["a", "b", "c"]


@pytest.mark.parametrize("name", [".aws/config", "token"])
def test_a_file_with_a_part_in_utf_16_is_not_cut_short(machine, name):
    machine.write("token", SECRET)
    machine.write(".aws/config", f"[default]\nrole_arn={ROLE}web\nweb_identity_token_file=token\n")
    with (machine.tarn.cwd / name).open("a", encoding="utf-16-le") as file:
        file.write("more\r\n")
    assert f"{name}: it holds a NUL" in machine.error(2)


def test_a_renewal_does_not_move_on_to_another_source(machine):
    machine.write(".aws/credentials", f"[default]\n{machine.profile_keys('file')}")

    def empty_the_file(request):
        machine.write(".aws/credentials", "")
        return refusal(400, "ExpiredToken") if request.key == "file-0" else None

    machine.aws.fault = empty_the_file
    assert "no S3 credentials" in machine.error(AWS_CONTAINER_CREDENTIALS_RELATIVE_URI="/container")
    assert machine.aws.asked == []


def test_a_service_that_stumbles_is_asked_again_and_one_that_refuses_is_not(machine):
    machine.write("token", SECRET)
    machine.env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": f"{ROLE}web"}
    fates = [refusal(400, "Throttling"), refusal(400, "IDPCommunicationError"), (503, b"")]
    machine.aws.fault = lambda request: fates.pop() if fates else None
    assert machine.source() == "web"
    fates.append(refusal(400, "InvalidIdentityToken"))
    assert f"{ROLE}web: the STS endpoint refused (HTTP 400 InvalidIdentityToken)" in machine.error()
    assert len(machine.aws.asked) == 5


def test_a_machines_own_services_are_not_reached_through_a_proxy(machine):
    machine.tarn.options |= {
        "s3.instance-role": "true",
        "s3.proxy.host": "127.0.0.1",
        "s3.proxy.port": machine.aws.url.rpartition(":")[2],
    }
    assert machine.source(no_proxy="", NO_PROXY="") == "instance"
    assert machine.aws.stored[0].target.startswith("http://") and len(machine.aws.asked) == 3


def test_a_silent_service_is_exit_5(machine):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        machine.tarn.options |= {"s3.instance-role": "true", "s3.instance-role.endpoint": address}
        assert f"metadata endpoint http://{address} is unreachable" in machine.error(5)


def test_a_program_that_hangs_is_ended_by_the_timeout_or_a_signal(machine):
    machine.write(".aws/config", "[default]\ncredential_process = touch started; sleep 100\n")
    environment = clean_environment() | machine.env
    with subprocess.Popen(
        machine.tarn.argv("scan", "s3://tarn/a.parquet"), cwd=machine.tarn.cwd, env=environment
    ) as process:
        while not (machine.tarn.cwd / "started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) != 0
    machine.tarn.options["s3.connection.timeout"] = "100 ms"
    assert "did not end within 100 ms" in machine.error(5)


@pytest.mark.parametrize("renewal_fails", [False, True])
def test_credentials_are_renewed_before_they_expire(machine, renewal_fails):
    """With a rotated token. If the service fails at first, the old credentials serve meanwhile."""
    aws = machine.aws
    machine.env["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"] = "/container"
    machine.env["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = "token"
    machine.write("token", "first")
    machine.tarn("db", "create", "d", env=machine.env)
    aws.asked.clear()
    aws.stored.clear()

    def pass_half_their_life(request):
        if request.target == "/container":
            aws.lifetime = 4 if len(aws.asked) == 1 else 3600
            return (403, b"") if renewal_fails and len(aws.asked) == 2 else None
        if request is aws.stored[0]:
            machine.write("token", "second")
            time.sleep(2.05)
        elif len(aws.asked) == 2 and renewal_fails:
            time.sleep(1)
        return None

    aws.fault = pass_half_their_life
    machine.tarn("table", "create", "d.t", "--columns", "id INT", env=machine.env)
    tokens = [request.headers["authorization"] for request in aws.asked]
    assert tokens == ["first", *["second"] * (1 + renewal_fails)]
    assert len(aws.keys_used) == 2
