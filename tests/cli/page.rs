//! Follows a page of the manual as its reader would.

use std::path::Path;

use crate::support::Project;

/// A file of the repository.
pub fn read(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()
}

/// Runs the commands of each `console` block in a shell, and returns what each printed. A block
/// after "Save this as `FILE`:" or "Add this to `FILE`:" goes into that file.
pub fn follow(name: &str, project: &Project) -> Vec<String> {
    let (page, mut printed) = (read(name), Vec::new());
    let parts: Vec<&str> = page.split("```").collect();
    for pair in parts.chunks_exact(2) {
        let (language, block) = pair[1].split_once('\n').unwrap();
        let file = |words| pair[0].trim_end().strip_suffix("`:")?.rsplit_once(words).map(|s| s.1);
        if let Some(file) = file("Save this as `") {
            project.write(file, block);
        } else if let Some(file) = file("Add this to `") {
            project.write(file, &(project.read(file) + block));
        } else if language == "console" {
            let steps = block.strip_prefix("$ ").unwrap().split("\n$ ");
            printed.extend(steps.map(|step| run(name, project, step)));
        }
    }
    assert!(!printed.is_empty(), "{name} has no commands");
    printed
}

/// The lines below the command must be printed, in order. `...` stands for the rest of a line.
fn run(name: &str, project: &Project, step: &str) -> String {
    let mut shown = step.lines();
    let command = shown.next().unwrap();
    let status = command.ends_with("# exits with 1").into();
    let printed = project.shell(command).expect(status).stdout;
    let mut lines = printed.lines();
    for line in shown.filter(|&line| line != "...") {
        let start = line.strip_suffix("...");
        assert!(
            lines.any(|other| other == line || start.is_some_and(|start| other.starts_with(start))),
            "{name}: `{command}` lacks\n{line}\n{printed}"
        );
    }
    printed
}
