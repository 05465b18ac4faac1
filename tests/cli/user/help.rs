use super::MESH;
use crate::page;
use crate::support::Project;

fn commands(project: &Project) -> Vec<String> {
    let help = project.run("--help").expect(0).stdout;
    let list =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names = list.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect()
}

#[test]
fn every_command_is_in_the_manual_and_has_an_example_that_parses() {
    let (project, manual) = (Project::new(""), page::read("docs/commands.md"));
    let commands = commands(&project);
    assert!(commands.len() >= 15);
    for command in commands {
        assert!(manual.contains(&format!("| `{command}` |")), "docs/commands.md lacks {command}");
        let help = project.run(&format!("{command} --help")).expect(0).stdout;
        let example = help.split_once("Example: ").unwrap_or_else(|| panic!("{help}")).1;
        let example = example.split("\n\n").next().unwrap().replace('\n', " ");
        assert!(example.starts_with(&format!("nocsmith {command}")), "{example}");
        // Its input is not there, so it gets no further than reading that.
        let run = project.shell(&example);
        assert!(run.status == 0 || run.stderr.starts_with("error: cannot read"), "{}", run.stderr);
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let project = Project::new(MESH);
    project.write("script", &project.run("completions bash").expect(0).stdout);
    for (words, expected) in [("swe", "sweep\n"), ("synth --area", "--area-only\n")] {
        let complete = format!(
            "source ./script; COMP_WORDS=(nocsmith {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _nocsmith nocsmith ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(project.shell(&complete).expect(0).stdout, expected);
    }
}
