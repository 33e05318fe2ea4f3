//! How our own types sit in columns.

use serde::de::value::{Error as NameError, StrDeserializer};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueRef};
use sqlx::{Decode, Encode, Postgres, Type};

use crate::ids::{
    DecisionId, GitHubRepositoryId, GitHubUserId, InstallationId, JobId, PlanId, PullNumber,
    RepositoryId, TokenId, WaiverId,
};
use crate::plan::Action;
use crate::review::{Risk, Status};
use crate::verdict::{PlanOrigin, PullRequestState, Runs, Sender};

/// Postgres refuses NUL in text, and a plan may hold one.
pub(super) fn storable(text: &str) -> String {
    text.replace('\0', "\\u0000")
}

/// What stands for a text in an index. It is stored, so it must never change.
pub(super) fn hash(bytes: impl AsRef<[u8]>) -> i64 {
    i64::from_le_bytes(*Sha256::digest(bytes).first_chunk().expect("a digest has 32 bytes"))
}

/// The name that an enum's variant has in JSON.
pub(super) fn name_of(variant: impl Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(name)) => name,
        _ => unreachable!("only variants without fields are stored by name"),
    }
}

macro_rules! stored_by_name {
    ($($type:ty => $column:expr),* $(,)?) => {$(
        impl Type<Postgres> for $type {
            fn type_info() -> PgTypeInfo {
                $column
            }
        }

        impl Encode<'_, Postgres> for $type {
            fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
                <String as Encode<Postgres>>::encode(name_of(self), buffer)
            }
        }

        impl Decode<'_, Postgres> for $type {
            fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
                Ok(Self::deserialize(StrDeserializer::<NameError>::new(value.as_str()?))?)
            }
        }
    )*};
}

macro_rules! stored_as_inner {
    ($inner:ty: $($type:ty),*) => {$(
        impl Type<Postgres> for $type {
            fn type_info() -> PgTypeInfo {
                <$inner as Type<Postgres>>::type_info()
            }
        }

        impl PgHasArrayType for $type {
            fn array_type_info() -> PgTypeInfo {
                <$inner>::array_type_info()
            }
        }

        impl Encode<'_, Postgres> for $type {
            fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
                <$inner as Encode<Postgres>>::encode(self.0, buffer)
            }
        }

        impl Decode<'_, Postgres> for $type {
            fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
                <$inner as Decode<Postgres>>::decode(value).map(Self)
            }
        }
    )*};
}

stored_as_inner!(i64: RepositoryId, PullNumber, DecisionId, WaiverId, TokenId, JobId);
stored_as_inner!(i64: GitHubUserId, GitHubRepositoryId, InstallationId);
stored_as_inner!(uuid::Uuid: PlanId);

fn text() -> PgTypeInfo {
    <str as Type<Postgres>>::type_info()
}

stored_by_name! {
    Risk => PgTypeInfo::with_name("risk"),
    Status => text(),
    Action => text(),
    PlanOrigin => text(),
    super::SessionKind => text(),
    PullRequestState => text(),
    Runs => text(),
    Sender => text(),
}
