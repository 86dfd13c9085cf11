//! Shell completions and the manual page, for packages.

use std::io;
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use countersign_policy::{Code, Error};

use crate::args::Arguments;
use crate::output;

pub fn completions(shell: Shell) -> Result<ExitCode, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "countersign", &mut script);
    output::write(&script).map(|_| ExitCode::SUCCESS)
}

pub fn page() -> Result<ExitCode, Error> {
    let page = render().map_err(|error| {
        Error::new(Code::Failed, format!("the manual page was not made: {error}"), "Use --help.")
    })?;
    output::write(&page).map(|_| ExitCode::SUCCESS)
}

/// One page for every command, where the library would refer to a page for each.
fn render() -> io::Result<Vec<u8>> {
    let mut root = Arguments::command().disable_help_subcommand(true);
    root.build();
    let mut commands = Roff::new();
    commands.control("SH", ["COMMANDS"]);
    root.get_subcommands().for_each(|command| describe(command, &mut commands));

    let (man, mut page) = (Man::new(root), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    commands.to_writer(&mut page)?;
    man.render_extra_section(&mut page)?;
    Ok(page)
}

fn describe(command: &Command, page: &mut Roff) {
    if command.is_hide_set() {
        return;
    }
    if !command.is_subcommand_required_set() {
        let usage = command.clone().render_usage().to_string();
        let usage = usage.lines().next().unwrap_or_default().trim_start_matches("Usage: ");
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        page.control("TP", []).text([bold(usage)]).text([roman(about)]).control("RS", []);
        for argument in command.get_arguments() {
            let is_common = matches!(argument.get_id().as_str(), "help" | "json");
            if let Some(help) = argument.get_help().filter(|_| !is_common) {
                page.control("TP", []).text([bold(argument.to_string())]);
                page.text([roman(help.to_string())]);
            }
        }
        page.control("RE", []);
    }
    command.get_subcommands().for_each(|command| describe(command, page));
}
