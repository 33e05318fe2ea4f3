//! Secrets that nothing marks. `planted` has many more forms.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plancause::review::read;
use proptest::prelude::*;
use serde_json::json;

use super::{created, gzip};
use crate::support::seeded;

#[test]
fn plain_secrets_go_without_a_mark() {
    let values = [
        json!({"admin_password": "S3CR3T"}),
        json!({"environment": [{"variables": {"DB_TOKEN": "S3CR3T"}}]}),
        json!({"container_definitions": json!([{"environment": [{"name": "API_KEY", "value": "S3CR3T"}]}]).to_string()}),
        json!({"user_data": "#!/bin/sh\nexport DB_PASSWORD='S3CR3T'\n"}),
        json!({"user_data": STANDARD.encode("#!/bin/sh\nexport DB_PASSWORD='S3CR3T'\n")}),
        json!({"values": ["auth:\n  password: S3CR3T\n"]}),
        json!({"url": "postgres://app:S3CR3T@db.example.com/app"}),
        json!({"content": "-----BEGIN RSA PRIVATE KEY-----\nS3CR3T\n-----END RSA PRIVATE KEY-----"}),
        json!({"script": "DB_PASSWORD=${DB_PASSWORD:-S3CR3T}"}),
        json!({"script": "aws configure set aws_secret_access_key S3CR3TqL8vXw2mZp7Rk4TbN"}),
        json!({"script": "openssl pkcs12 -export -passout pass:S3CR3T -out a.p12"}),
        json!({"script": "aws ssm put-parameter --name /db --type SecureString --value S3CR3T"}),
        json!({"user_data": "#cloud-config\nchpasswd:\n  list: |\n    root:S3CR3T\n  expire: false\n"}),
        json!({"header": "Bearer S3CR3T0123456789abcdef"}),
    ];
    for value in values {
        let written = created(value.clone());
        assert!(
            !written.contains("S3CR3T") && written.contains("(sensitive "),
            "{value}: {written}"
        );
    }
}

#[test]
fn a_list_of_assignments_loses_each_value_and_no_name() {
    let list = (0..1000)
        .map(|number| format!("svc{number}_token=S3CR3T,{number}"))
        .collect::<Vec<_>>()
        .join(",");
    let written = created(json!({"env": list}));
    assert!(!written.contains("S3CR3T") && written.contains("svc999_token=(sensitive 1000)"));
}

#[test]
fn settings_that_only_speak_of_secrets_stay() {
    let values = [
        json!({"http_tokens": "required", "password_encryption": "scram-sha-256", "secret_name": "db-login"}),
        json!({"secret_key_ref": [{"secret": "db-login", "version": "latest"}]}),
        json!({"secrets": [{"name": "DB_PASSWORD", "valueFrom": "arn:aws:ssm:eu-west-1:123456789012:parameter/db"}]}),
        json!({"key": "builds/8f3a9c1d0b2e4f67a1c3.zip", "source_code_hash": STANDARD.encode([200; 32])}),
        json!({"script": "export DB_PASSWORD=$(cat /run/db)\nmysql -p$DB_PASSWORD\nTOKEN=\"${TOKEN}\"\nmkdir -p /srv/app"}),
        json!({"policy": json!({"Action": ["secretsmanager:GetSecretValue", "sts:GetSessionToken"]}).to_string()}),
        json!({"url": "https://example.com:8443/users/ada@example.com", "source": "ssh://git@example.com/a.git"}),
        json!({"values": ["auth:\n  existingSecret: db-login\n  passwordFile: /run/secrets/db\n"]}),
    ];
    for value in values {
        assert!(created(value.clone()).contains(&value.to_string()), "{}", created(value));
    }
}

#[test]
fn a_long_value_goes_to_its_end() {
    let secret = "S3CR3T".repeat(200);
    for text in [
        format!("TOKEN={secret}"),
        format!("token: '{secret}'"),
        format!("<token>{secret}</token>"),
    ] {
        assert!(!created(json!({"a": text})).contains("S3CR3T"), "{}", &text[..12]);
    }
}

#[test]
fn only_the_secret_leaves_a_document() {
    let written = created(json!({
        "json": json!({"é\"": "\u{1f511}", "script": "a\nDB_PASS=S3CR3T b", "port": 80}).to_string(),
        "yaml": "größe: 1\nenv:\n- value: S3CR3T-2 # old\n  name: DB_PASS\nport: 80\n",
    }));
    let plan = read(written.as_bytes(), None).unwrap().remove(0);
    let [json, yaml] = ["json", "yaml"].map(|name| plan.changes[0].after().get(name).text());
    assert_eq!(
        json,
        json!({"é\"": "\u{1f511}", "script": "a\nDB_PASS=(sensitive 1) b", "port": 80}).to_string()
    );
    assert_eq!(yaml, "größe: 1\nenv:\n- value: (sensitive 2) # old\n  name: DB_PASS\nport: 80\n");
}

#[test]
fn what_is_packed_too_tightly_or_too_often_goes_unread() {
    let bomb = gzip(&vec![b' '; 4 << 20]);
    let onion = (0..14).fold("nothing to see here".to_owned(), |text, _| STANDARD.encode(text));
    let harmless = gzip(b"#!/bin/sh\nsystemctl start app\n");
    let written = created(json!({"a": bomb, "b": onion, "c": harmless}));
    assert!(
        written.contains(
            &json!({"a": "(sensitive 1)", "b": "(sensitive 2)", "c": harmless}).to_string()
        )
    );
}

proptest! {
    #![proptest_config(seeded(1024))]

    #[test]
    fn any_text_stays_a_string(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
        let text = pieces.concat();
        let written = created(json!({"a": text, "b": json!([text]).to_string()}));
        let plan = read(written.as_bytes(), None).unwrap().remove(0);
        prop_assert!(["a", "b"].iter().all(|name| plan.changes[0].after().get(name).as_str().is_some()));
    }
}

const PIECES: &[&str] = &[
    "password",
    "DB_PASS",
    "--token",
    "=",
    ": ",
    " ",
    "\n",
    "\r\n",
    "\n  ",
    "- ",
    "|",
    "\"",
    "'",
    "\\",
    "é",
    "\u{1f511}",
    "<",
    ">",
    "</",
    "://",
    "@",
    "@tcp(",
    "/",
    "hook",
    "Zx81Qw7Lm3Np5Rt9",
    "Bearer ",
    "mysql -p",
    "-----BEGIN ",
    "PRIVATE KEY-----",
    "value",
    ",",
    ";",
    "{",
    "}",
    "[",
    "]",
    "\n--",
    "#",
    "&a ",
    "*a",
    "$",
    "\u{feff}",
];
