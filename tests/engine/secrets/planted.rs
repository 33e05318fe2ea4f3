//! Invented secrets, passed to real Terraform in the ways that teams pass them.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::support::plancause;
use crate::terraform::{Workspace, resource};

/// Each line has a name and a value in Terraform's language, in which `§` stands for the secret.
/// Nothing marks these, and each is the input of an object that the plan creates.
const IN_VALUES: &str = r##"
db_pass { DB_PASS = "§" }
db_password_prod { DB_PASSWORD_PROD = "§" }
secret_key_2 { SECRET_KEY_2 = "§" }
api_keys { API_KEYS = "§,other" }
api_token_eu { API_TOKEN_EU = "§" }
encryption_key { ENCRYPTION_KEY = "§" }
signing_key { JWT_SIGNING_KEY = "§" }
vendor_key { MAILER_KEY = "§" }
camel_case { clientSecret = "§" }
map_of_keys { api_keys = { billing = "§" } }
task_definition jsonencode([{ environment = [{ name = "PGPASSWORD", value = "§" }] }])
stack_parameter [{ ParameterKey = "DBPassword", ParameterValue = "§" }]
json_in_json jsonencode({ settings = jsonencode({ db = { password = "§" } }) })
docker_config jsonencode({ auths = { "example.com" = { auth = base64encode("robot:§") } } })
kubernetes_manifest { kind = "Secret", data = { login = base64encode("§") } }
kubernetes_yaml "kind: Secret\nstringData:\n  login: §\n"
gzip base64gzip("#!/bin/sh\nexport DB_PASSWORD=§\n")
mime base64encode("MIME-Version: 1.0\n\n--x\nContent-Type: text/x-shellscript\n\nTOKEN=§\n--x--\n")
powershell base64encode("<powershell>\n$adminPassword = \"§\"\n</powershell>")
utf16 "powershell -EncodedCommand ${textencodebase64("$token = '§'", "UTF-16LE")}"
secure_string "ConvertTo-SecureString \"§\" -AsPlainText -Force"
blank_line base64encode("\n#!/bin/bash\nPASSWORD=§\n")
spaced_shebang base64encode("#! /bin/bash\nPASSWORD=§\n")
toml base64encode("[settings.registry]\npassword = \"§\"\n")
cloud_init base64gzip(yamlencode({ write_files = [{ encoding = "b64", content = base64encode("API_KEY=§") }] }))
piped_base64 "echo ${base64encode("db_password=§")} | base64 -d > /etc/app.ini"
yaml_comment "auth:\n  password: § # rotate\n"
yaml_block "auth:\n  password: |\n    first line\n    §\n"
yaml_pair "env:\n- name: DB_PASSWORD\n  value: §\n"
yaml_pair_sorted yamlencode({ env = [{ name = "API_TOKEN", value = "§" }] })
yaml_flow "db: {user: app, password: §}\nport: 1\n"
yaml_in_script "cat > a.yml <<END\nenv:\n  - name: DB_PASS\n    value: \"§\"\nEND\n"
url_password "postgres://app:§@db.example.com/app"
url_slash "postgres://app:a/§@db.example.com/app"
url_no_user "redis://:§@cache.example.com:6379"
url_user "https://§@git.example.com/a.git"
url_query "https://api.example.com/v1?api_key=§&page=2"
jdbc "jdbc:mysql://db.example.com/app?user=app&password=§"
go_dsn "app:§@tcp(db.example.com:3306)/app"
dollar "PASSWORD='$§'"
semicolon "PASSWORD=abcd;§"
connection_string "Server=db;User Id=app;Password=§;Encrypt=true"
storage_account "AccountName=a;AccountKey=§==;EndpointSuffix=example.com"
signed_s3 "https://example.com/a?X-Amz-Expires=60&X-Amz-Signature=§"
signed_azure "https://example.com/a?sv=2024-01-01&sig=§%3D"
webhook "https://hooks.example.com/services/T000/B000/§"
webhook_path "https://chat.example.com/api/webhooks/1234/§"
basic "curl -H 'Authorization: Basic ${base64encode("app:§")}' https://example.com"
bearer "curl -H \"Authorization: Bearer §\" https://example.com"
header "curl -H \"X-Api-Key: §\" https://example.com"
curl_user "curl -sS -u app:§ https://example.com"
xml "<server><password>§</password></server>"
xml_pair "<add key=\"Password\" value=\"§\" />"
flag "agent register --url https://example.com --password §"
flag_equals "kubeadm join --token=§"
flag_list ["server", "--requirepass", "§"]
java_property "-Xmx1g -Ddb.password=§"
mysql "mysql -h db -u root -p§ app"
docker_login "docker login -u robot -p § example.com"
docker_stdin "echo § | docker login -u robot --password-stdin"
docker_env "docker run -e \"DB_PASSWORD=two §\" app"
chpasswd "echo 'root:§' | chpasswd"
sql "CREATE ROLE app LOGIN PASSWORD '§';"
sql_identified "CREATE USER app IDENTIFIED BY '§';"
netrc "machine example.com login app password §"
php "define('DB_PASSWORD', '§');"
npmrc "//example.com/:_authToken=§"
github_oauth join("_", ["gho", "§"])
gitlab join("-", ["glpat", "§"])
slack join("-", ["xoxb", "1234", "§"])
stripe join("_", ["sk", "live", "§"])
google join("", ["AI", "za§"])
vault join(".", ["hvs", "§"])
terraform_cloud join(".", ["abcd", "atlasv1", "§"])
web_token join(".", [base64encode("{\"alg\":\"HS256\"}"), "e30", "§"])
pem format("-----BEGIN %s KEY-----\n§\n-----END %[1]s KEY-----", "OPENSSH PRIVATE")
pgp format("-----BEGIN PGP %s BLOCK-----\n\n§\n-----END PGP %[1]s BLOCK-----", "PRIVATE KEY")
no_name { value = "§" }
positional "./register.sh example.com §"
"##;

/// Sensitive variables, and what a created object takes from each. `¤` stands for its value.
const IN_COPIES: &str = r#"
copy "§" => "run ${¤}"
json_field "{\"host\":\"db\",\"login\":\"§\"}" => jsondecode(¤).login
dotenv_line "MODE=live\nLOGIN=§\n" => split("=", split("\n", ¤)[1])[1]
folded "a long phrase that goes on and on until yamlencode has to fold it, with § near its end" => yamlencode({ a = ¤ })
gzip_copy "§" => base64gzip("run ${¤}")
"#;

/// Variables that nothing marks, and the block that uses each. Terraform prints none of them.
const IN_VARIABLES: &str = r#"
unused "§" => input = 1
for_connection "§" => connection {\nhost = "localhost"\npassword = ¤\n}
for_provisioner "§" => provisioner "local-exec" {\ncommand = "true"\nenvironment = { A = ¤ }\n}
into_sensitive "§" => input = sensitive(base64encode(¤))
into_unknown "§" => input = jsonencode([¤, terraform_data.new0.id])
interpolated "§" => input = "${¤}-${terraform_data.new0.id}"
"#;

/// Blocks that have been applied. Only the last one changes, in its other attribute.
const IN_STATE: &str = r#"
unchanged input = "§"
unchanged_document input = jsonencode({ note = "§" })
beside_a_change input = "OLD"\ntriggers_replace = "§"
"#;

/// No name, mark or form tells these from a hash or an id.
const SURVIVORS: [&str; 2] = ["no_name", "positional"];

struct Planting {
    rng: fastrand::Rng,
    secrets: Vec<(&'static str, String)>,
}

impl Planting {
    /// The lines of a table, each with a new secret in it.
    fn lines(&mut self, table: &'static str) -> Vec<(&'static str, String)> {
        let plant = |line: &'static str| {
            let (name, text) = line.split_once(' ').unwrap();
            let secret: String = (0..24).map(|_| self.rng.alphanumeric()).collect();
            self.secrets.push((name, secret.clone()));
            (name, text.replace('§', &secret))
        };
        table.trim().lines().map(plant).collect()
    }
}

/// The text, and all that base64 and gzip hide in it.
fn unwrapped(text: &str) -> String {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
    let inner = runs.filter(|run| run.len() >= 24).filter_map(|run| {
        let bytes =
            STANDARD.decode(format!("{run}{}", "=".repeat(run.len().wrapping_neg() % 4))).ok()?;
        let mut unpacked = Vec::new();
        let is_packed = flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).is_ok();
        Some(unwrapped(
            &String::from_utf8_lossy(if is_packed { &unpacked } else { &bytes }).replace('\0', ""),
        ))
    });
    inner.fold(text.into(), |all: String, inner| all + "\n" + &inner)
}

#[test]
fn only_secrets_that_nothing_gives_away_survive() {
    let mut planting = Planting { rng: fastrand::Rng::with_seed(1), secrets: Vec::new() };
    let (mut applied, mut main, mut values) = (String::new(), String::new(), String::new());
    for (position, (_, value)) in planting.lines(IN_VALUES).iter().enumerate() {
        main += &resource(&format!("new{position}"), &format!("input = {value}"));
    }
    for (name, line) in planting.lines(IN_COPIES) {
        let (value, copy) = line.split_once(" => ").unwrap();
        main += &format!("variable \"{name}\" {{ sensitive = true }}\n");
        main += &resource(
            name,
            &format!("input = {}", copy.replace('¤', &format!("nonsensitive(var.{name})"))),
        );
        values += &format!("{name} = {value}\n");
    }
    for (name, line) in planting.lines(IN_VARIABLES) {
        let (value, body) = line.split_once(" => ").unwrap();
        main += &format!("variable \"{name}\" {{}}\n");
        main += &resource(name, &body.replace('¤', &format!("var.{name}")).replace("\\n", "\n"));
        values += &format!("{name} = {value}\n");
    }
    for (name, body) in planting.lines(IN_STATE) {
        applied += &resource(name, &body.replace("\\n", "\n"));
    }
    let workspace = Workspace::applied(&[("old.tf", &applied)]);
    workspace.edit("old.tf", "\"OLD\"", "\"NEW\"");
    workspace.write(&[("main.tf", &main), ("terraform.tfvars", &values)]);
    workspace.plan("");

    let survivors = |text: &str| -> Vec<&str> {
        let text = unwrapped(text);
        planting
            .secrets
            .iter()
            .filter(|(_, secret)| text.contains(secret))
            .map(|(name, _)| *name)
            .collect()
    };
    let plan = std::fs::read_to_string(workspace.path().join("plan.json")).unwrap();
    assert!(survivors(&plan).len() == planting.secrets.len() && planting.secrets.len() >= 50);
    for arguments in ["redact plan.json", "redact plan.json --source tfplan"] {
        assert_eq!(
            survivors(&plancause(workspace.path(), arguments.split(' '), b"").stdout),
            SURVIVORS
        );
    }
}
