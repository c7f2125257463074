"""What counts as a secret in a command, in prose and in data."""

import pytest

from coherency_hooks.base.secrets import redact

TOKEN = "ghp_" + "a1B2" * 9

ORDINARY = [
    "pytest tests/basic tests/slow",
    "pytest -k basic smoke && echo basic checks done",
    "jest auth unit --passWithNoTests src",
    "jest --pass-with-no-tests src/auth",
    "playwright test --project auth e2e/login",
    "playwright test --auth tests/e2e",
    "sort --key 2 names.txt",
    "serve --key certs/dev.pem --author me",
    'echo "auth: starting the server" && npm run test:auth:e2e',
    "echo first pass done; echo bearer tokens",
    "ffmpeg -pass 2 out.mp4",
    "node tokenize.js --tokenizer bert --max-tokens 100",
    "docker login --password-stdin ghcr.io",
    "cli --token-file secrets/dev.txt --no-password build",
    "NODE_ENV=production PORT=3000 CI=1 BROWSER=none next start",
    "gh release --token $GITHUB_TOKEN && API_KEY=${API_KEY} node x.js",
    'curl -H "Authorization: Bearer $TOKEN" https://api.example.test/v1',
    "docker run -u 1000:1000 -p 8080:80 -P postgres:17@sha256:0123abcd",
    "mvn -P release -Dsonar.projectKey=shop verify",
    "mysql -u root -p -P 3306 shop && mkdir -p out",
    "pip install git+ssh://git@github.com/octokit/webhooks.git token==1.0",
    "git checkout 3c983a0544e698010bc43c8f0b6f4365ec976e55",
    "./gradlew generateOpenApi3ClientSources",
    "pip install sk-video-processing-tools",
]
SECRET = [
    "mvn -Dsonar.login=EXAMPLE4",
    "mvn -Dgpg.passphrase=EXAMPLE deploy",
    "gradle -PsigningPassword=EXAMPLE publish",
    "dotnet sonarscanner begin /d:sonar.token=EXAMPLE",
    "sqlcmd -U sa -P EXAMPLE5",
    "sqlcmd -U sa -P 'a & EXAMPLE'",
    "bcp t out f -U sa -PEXAMPLE",
    "mysql -uroot -pEXAMPLE",
    "docker login -u me -p EXAMPLE",
    "sshpass -p EXAMPLE ssh host",
    "redis-cli -a EXAMPLE ping",
    "ldapsearch -D me -w EXAMPLE",
    "sqlplus scott/EXAMPLE@db",
    "keytool -list -storepass EXAMPLE",
    "openssl enc -pass pass:EXAMPLE",
    "curl -u me:EXAMPLE https://a.test",
    "curl -H 'Authorization: Basic EXAMPLE' https://a.test",
    "curl -H 'X-Api-Key:EXAMPLE' https://a.test",
    "curl -H 'Cookie: a=b; session=EXAMPLE' https://a.test",
    """curl -d '{"password": "EXAMPLE"}' https://a.test""",
    r'curl -d "{\"token\":\"EXAMPLE\"}" https://a.test',
    "curl -X POST https://hooks.slack.com/services/T0/B0/EXAMPLE",
    "curl https://discord.com/api/webhooks/123/EXAMPLE",
    "curl https://acme.webhook.office.com/webhookb2/EXAMPLE",
    "curl https://api.netlify.com/build_hooks/EXAMPLE",
    "curl https://api.telegram.org/bot123:EXAMPLE/sendMessage",
    "curl https://chat.example.test/hooks/EXAMPLE",
    "curl https://a.test/x?access_token=EXAMPLE",
    "git clone https://EXAMPLE@a.test/a.git",
    "psql postgres://me:EXAMPLE/1@db/shop",
    "migrate me:EXAMPLE@tcp(db)/shop",
    "app 'Server=db;User Id=sa;Password=EXAMPLE;'",
    "npm config set //a.test/:_authToken EXAMPLE",
    "aws configure set aws_secret_access_key EXAMPLE",
    "PGPASSWORD=EXAMPLE psql",
    'jest --password "an EXAMPLE"',
    "deploy --key EXAMPLE7",
    "deploy " + TOKEN + "EXAMPLE",
]


@pytest.mark.parametrize("line", ORDINARY)
def test_an_ordinary_command_is_unchanged(line):
    assert redact.command(line) == line
    assert not redact.holds_secret(line)


@pytest.mark.parametrize("line", SECRET)
def test_a_secret_in_a_command_is_hidden(line):
    shown = redact.command(line)
    assert "EXAMPLE" not in shown
    assert "***" in shown
    assert shown.startswith(line[:3])
    assert redact.holds_secret(line)


def test_a_command_also_hides_possible_secrets():
    line = "STRIPE=swordfish run https://a.test/?q=1 Zk3Jd82hQpL0aXv7Tn5Rw9Bc && done"
    assert redact.command(line) == "STRIPE=*** run https://a.test/?*** *** && done"


@pytest.mark.parametrize(
    "note",
    [
        "the db password is hunter2",
        "The password for the staging database is swordfish.",
        "password: swordfish",
        "log in with password `open sesame`",
        "the API key is 9f8e7d6c5b4a",
        "PGPASSWORD=x psql",
        f"use {TOKEN} to publish",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_prose_that_holds_a_secret(note):
    assert redact.holds_secret(note)


@pytest.mark.parametrize(
    "note",
    [
        "run the auth tests first",
        "needs a token in .env",
        "the password is in 1Password, and the token is `GITHUB_TOKEN`",
        "A password is required. The token is rotated weekly; the secret is stored in vault",
        "password reset is broken; the token endpoint is /oauth2/token",
        "the tests pass on python3.15, and the primary key is user_id",
        "run DATABASE=shop FEATURE=beta make test, then open https://a.test/?page=2",
        "set PGPASSWORD=$DB_PASSWORD or API_KEY=<your key>",
        "password: see the wiki",
    ],
)
def test_prose_that_holds_none(note):
    assert not redact.holds_secret(note)


@pytest.mark.parametrize(
    "piece", ["a", "a=", "A=$(", "key=", "://a:", "://a/?", "eyJ", "sk-", "-p ", "mysql ", "password ", "-", "a:", '"']
)
def test_a_secret_is_found_after_a_long_run_of_any_text(piece):
    """A pattern that took quadratic time would never finish."""
    line = piece * (400_000 // len(piece)) + ' "" ; jest --password EXAMPLE'
    assert "EXAMPLE" not in redact.command(line)
    assert redact.holds_secret(line)
