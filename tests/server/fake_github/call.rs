//! One request and its reply.

use std::collections::HashMap;
use std::fmt;

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Default)]
pub struct Call {
    pub method: String,
    /// Without `/api/v3`.
    pub path: String,
    pub is_api: bool,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    /// Null if it is empty. A form is read as an object.
    pub body: Value,
}

impl Call {
    pub async fn read(request: Request) -> Option<Self> {
        let (parts, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.ok()?;
        let pairs = |bytes: &[u8]| {
            url::form_urlencoded::parse(bytes).into_owned().collect::<HashMap<_, _>>()
        };
        let form = || if body.is_empty() { Value::Null } else { json!(pairs(&body)) };
        let api_path = parts.uri.path().strip_prefix("/api/v3");
        Some(Self {
            method: parts.method.to_string(),
            path: api_path.unwrap_or(parts.uri.path()).into(),
            is_api: api_path.is_some(),
            query: pairs(parts.uri.query().unwrap_or_default().as_bytes()),
            body: serde_json::from_slice(&body).unwrap_or_else(|_| form()),
            headers: parts.headers,
        })
    }

    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').skip(1).collect()
    }

    pub fn bearer(&self) -> &str {
        let value = self.headers.get("authorization").and_then(|value| value.to_str().ok());
        value.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    /// The page of `all` that was asked for, in an object if the route has a `key` for it.
    pub fn page(&self, all: Vec<Value>, key: Option<&str>) -> Reply {
        let number = |name, default| self.parameter(name).map_or(default, |it| it.parse().unwrap());
        let (size, page): (usize, usize) = (number("per_page", 30).min(100), number("page", 1));
        let entries: Vec<&Value> = all.iter().skip((page - 1) * size).take(size).collect();
        let wrap = |key: &str| json!({ "total_count": all.len(), key: entries });
        let mut reply = Reply::ok(key.map_or(json!(entries), wrap));
        if page * size < all.len() {
            let mut query = self.query.clone();
            query.insert("page".into(), (page + 1).to_string());
            let query =
                url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
            let host = self.headers["host"].to_str().unwrap();
            reply.headers.push((
                "link",
                format!(r#"<http://{host}/api/v3{}?{query}>; rel="next""#, self.path),
            ));
        }
        reply
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string().into() }
    }

    pub fn ok(body: Value) -> Self {
        Self::new(200, body)
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "message": message }))
    }

    pub fn found(body: Option<Value>) -> Self {
        body.map_or(Self::error(404, "Not Found"), Self::ok)
    }

    /// 304 for a caller who already has this body.
    pub fn unless_unchanged(mut self, call: &Call) -> Self {
        if call.method == "GET" && self.status == 200 {
            let tag = format!("W/\"{}\"", hex::encode(Sha256::digest(&self.body)));
            if call.headers.get("if-none-match").is_some_and(|known| *known == tag) {
                return Self { status: 304, headers: Vec::new(), body: Vec::new() };
            }
            self.headers.push(("etag", tag));
        }
        self
    }

    pub fn redirect(status: u16, location: String) -> Self {
        Self { headers: vec![("location", location)], ..Self::error(status, "Moved") }
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let mut response =
            Response::builder().status(self.status).header("content-type", "application/json");
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(self.body.into()).unwrap()
    }
}
