//! Functions on IP networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::call::Call;
use super::function::{ANY, Function, computes};
use super::result::{Result, Stop, boolean, list, require, string};

/// The most by which `cidrsubnets` extends a prefix in every version of Terraform and OpenTofu.
const MAX_NEW_BITS: usize = 32;

pub const FUNCTIONS: &[Function] = &[
    computes("cidrsubnet", 3..=3, cidrsubnet),
    computes("cidrsubnets", 1..=ANY, cidrsubnets),
    computes("cidrhost", 2..=2, cidrhost),
    computes("cidrnetmask", 1..=1, cidrnetmask),
    computes("cidrcontains", 2..=2, cidrcontains),
];

fn address(text: &str) -> Result<IpAddr> {
    // Terraform takes leading zeros, which Rust refuses, and has its own ways with IPv4 inside IPv6.
    let is_padded =
        |part: &str| part.starts_with('0') && part.len() > if text.contains('.') { 1 } else { 4 };
    match text.parse() {
        Ok(IpAddr::V6(address)) if address.to_ipv4_mapped().is_some() => Err(Stop::Opaque),
        Ok(address) => Ok(address),
        Err(_) if text.split(['.', ':']).any(is_padded) => Err(Stop::Opaque),
        Err(_) => Err(Stop::Error),
    }
}

fn network(text: &str) -> Result<IpNet> {
    let (start, length) = text.split_once('/').ok_or(Stop::Error)?;
    let length = length.parse().ok().filter(|_| !length.starts_with('+')).ok_or(Stop::Error)?;
    Ok(IpNet::new(address(start)?, length).map_err(|_| Stop::Error)?.trunc())
}

/// The highest number that this many bits hold.
fn highest(bits: u8) -> u128 {
    u128::MAX.checked_shr(128 - u32::from(bits)).unwrap_or(0)
}

fn host_bits(network: IpNet) -> u8 {
    network.max_prefix_len() - network.prefix_len()
}

/// The address this far into the network.
fn host(network: IpNet, offset: u128) -> Result<IpAddr> {
    require(offset <= highest(host_bits(network)))?;
    match network.addr() {
        IpAddr::V4(start) => Ok(Ipv4Addr::from_bits(start.to_bits() | offset as u32).into()),
        IpAddr::V6(start) => Some(Ipv6Addr::from_bits(start.to_bits() | offset))
            .filter(|address| address.to_ipv4_mapped().is_none())
            .map(IpAddr::V6)
            .ok_or(Stop::Opaque),
    }
}

/// The host bits that a subnet has left.
fn bits_left(network: IpNet, new_bits: usize) -> Result<u8> {
    u8::try_from(new_bits)
        .ok()
        .and_then(|bits| host_bits(network).checked_sub(bits))
        .ok_or(Stop::Error)
}

fn subnet(network: IpNet, offset: u128, bits_left: u8) -> Result {
    Ok(string(format!("{}/{}", host(network, offset)?, network.max_prefix_len() - bits_left)))
}

fn cidrsubnet(call: &Call) -> Result {
    let (network, new_bits, index) = (network(&call.text(0)?)?, call.int(1)?, call.whole(2)?);
    // Terraform does not refuse negative numbers, and its limit on the index overflows past 64 bits.
    let (Ok(new_bits), Ok(index @ ..0x1_0000_0000_0000_0000)) =
        (usize::try_from(new_bits), u128::try_from(index))
    else {
        return Err(Stop::Opaque);
    };
    let left = bits_left(network, new_bits)?;
    require(index <= highest(host_bits(network) - left))?;
    subnet(network, index.checked_shl(left.into()).unwrap_or(0), left)
}

fn cidrsubnets(call: &Call) -> Result {
    let network = network(&call.text(0)?)?;
    let mut free = 0u128;
    let next = |argument| {
        let new_bits = call.size(argument)?;
        require(new_bits > 0)?;
        let left = bits_left(network, new_bits)?;
        let start = free.checked_next_multiple_of(1 << left).ok_or(Stop::Opaque)?;
        free = start.checked_add(1 << left).ok_or(Stop::Opaque)?;
        // Go's arithmetic wraps around at the lowest address.
        if new_bits > MAX_NEW_BITS || network.addr().is_unspecified() {
            return Err(Stop::Opaque);
        }
        subnet(network, start, left)
    };
    call.arguments[1..].iter().map(next).collect::<Result<Vec<_>>>().map(list)
}

fn cidrhost(call: &Call) -> Result {
    let (network, index) = (network(&call.text(0)?)?, call.whole(1)?);
    let offset = match u128::try_from(index) {
        Ok(offset) => offset,
        Err(_) => {
            highest(host_bits(network)).checked_sub(index.unsigned_abs() - 1).ok_or(Stop::Error)?
        }
    };
    Ok(string(host(network, offset)?.to_string()))
}

fn cidrnetmask(call: &Call) -> Result {
    let network = network(&call.text(0)?)?;
    require(network.addr().is_ipv4()).map(|()| string(network.netmask().to_string()))
}

fn cidrcontains(call: &Call) -> Result {
    let (outer, text) = (network(&call.text(0)?)?, call.text(1)?);
    let inner = if text.contains('/') { network(&text)? } else { address(&text)?.into() };
    require(outer.addr().is_ipv4() == inner.addr().is_ipv4())
        .map(|()| boolean(outer.contains(&inner)))
}
