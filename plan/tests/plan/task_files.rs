use nocsmith_plan::place::{Edge, TaskGraph};

fn edges(tasks: &TaskGraph) -> Vec<(usize, usize, f64)> {
    tasks.edges.iter().map(|edge| (edge.from, edge.to, edge.demand)).collect()
}

#[test]
fn toml_edges_take_ids_or_names_and_a_latency_limit() {
    let text = "names = ['in', 'mix', 'out']\nedges = [[0, 'mix', 4], ['mix', 'out', 2.5, 9]]";
    let tasks = TaskGraph::from_toml(text).unwrap();
    assert_eq!(tasks.edges[1], Edge { from: 1, to: 2, demand: 2.5, latency: Some(9.0) });
    assert_eq!((edges(&tasks)[0], tasks.load, tasks.directed), ((0, 1, 4.0), vec![1.0; 3], false));
    assert_eq!(TaskGraph::from_toml("edges = [[1, 3, 1]]").unwrap().len(), 4);
}

#[test]
fn lists_are_read_as_they_circulate() {
    for (text, names) in [
        ("0 1 70\n1 2 0.5", "0 1 2"),
        ("# tasks\r\n4\r\n\r\n#[graph]\r\n0\t1\t70 \r\n1  2  0.5 # last\r\n", "0 1 2 3"),
        ("source destination bandwidth\n0, 1, 70\n01,2,5e-1", "0 1 2"),
        ("3\n1 2 70\n2 3 0.5", "1 2 3"),
        ("vld idct 70\nidct out 0.5", "vld idct out"),
    ] {
        let tasks = TaskGraph::from_list(text).unwrap();
        assert_eq!(edges(&tasks), [(0, 1, 70.0), (1, 2, 0.5)], "{text}");
        assert_eq!((tasks.names.join(" "), tasks.directed), (names.to_owned(), true));
    }
}

#[test]
fn faults_are_named_with_their_place() {
    for (text, key, message) in [
        ("load = [1, 2]\nedges = [[0, 2, 1]]", "edges.0", "there is no task 2"),
        ("load = [1, -2]", "load.1", "a load cannot be -2"),
        ("edges = [[0, 1, 1], [0, 1, nan]]", "edges.1", "a bandwidth cannot be NaN"),
        ("edges = [[0, 1]]", "edges.0", "cannot read this edge"),
        ("names = ['a', 'a']", "names.1", "two tasks are called `a`"),
        ("names = ['a']\nload = [1, 2]", "load", "there are 1 names but 2 loads"),
        ("loads = [1]", "loads", "unknown key `loads`"),
        ("", "", "there are no tasks"),
    ] {
        let error = TaskGraph::from_toml(text).unwrap_err();
        assert_eq!((&*error.key, &*error.message), (key, message));
    }
    for (text, message) in [
        ("0 1 5\n1 2", "line 2: cannot read `1 2` as an edge"),
        ("0 1 0,5", "line 1: `0,5` is not a number"),
        ("0 99999999999 1", "100000000000 tasks and 1 edges are too many"),
    ] {
        assert_eq!(TaskGraph::from_list(text).unwrap_err().message, message);
    }
}
