//! The system calls that reach past namespaces, as a seccomp program that refuses them.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::io;

use nix::libc;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// x86-64 may take every call a second time under this bit, with `ioctl` renumbered.
const X32: i64 = 0x4000_0000;
const X32_IOCTL: i64 = X32 | 514;

/// The program in the form that bubblewrap loads.
pub fn program() -> io::Result<Vec<u8>> {
    let program = compile().map_err(io::Error::other)?;
    let instructions = program
        .iter()
        .map(|it| [&it.code.to_ne_bytes()[..], &[it.jt, it.jf], &it.k.to_ne_bytes()].concat());
    Ok(instructions.flatten().collect())
}

fn compile() -> Result<BpfProgram, BackendError> {
    let typing = vec![argument_is(1, libc::TIOCSTI as _)?, argument_is(1, libc::TIOCLINUX as _)?];
    let calls = [
        // The kernel's own keyrings.
        (libc::SYS_add_key, vec![]),
        (libc::SYS_keyctl, vec![]),
        (libc::SYS_request_key, vec![]),
        // A virtual machine's line to its host, and the other way to open one.
        (libc::SYS_socket, vec![argument_is(0, libc::AF_VSOCK as _)?]),
        (libc::SYS_io_uring_setup, vec![]),
        (libc::SYS_ioctl, typing.clone()),
    ];
    let twins = calls.clone().map(|(call, rules)| (call | X32, rules));
    let rules: BTreeMap<_, _> =
        calls.into_iter().chain(twins).chain([(X32_IOCTL, typing)]).collect();
    let refuse = SeccompAction::Errno(libc::EPERM as _);
    SeccompFilter::new(rules, SeccompAction::Allow, refuse, ARCH.try_into()?)?.try_into()
}

/// The kernel reads only the low half of these arguments, so only that is compared.
fn argument_is(index: u8, value: u64) -> Result<SeccompRule, BackendError> {
    let condition = SeccompCondition::new(index, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, value)?;
    SeccompRule::new(vec![condition])
}
