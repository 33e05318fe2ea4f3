//! `plancause completions`, in a real shell.

use crate::runner::Runner;

#[test]
fn bash_completes_a_command() {
    let complete = "COMP_WORDS=(plancause upl) COMP_CWORD=1; _plancause plancause upl plancause";
    let script =
        format!("bash -c 'eval \"$(plancause completions bash)\"; {complete}; echo $COMPREPLY'");
    assert_eq!(Runner::new().sh(&script).stdout, "upload\n");
}
