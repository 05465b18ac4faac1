use nocsmith_net::topology::Grid;
use nocsmith_plan::Graph;
use nocsmith_plan::collective::{Collective, Kind, check, wu};

fn cube_links(dimensions: usize) -> Vec<(usize, usize)> {
    let pairs = (0..1 << dimensions)
        .flat_map(|node| (0..dimensions).map(move |bit| (node, node ^ 1 << bit)));
    pairs.filter(|(a, b)| a < b).collect()
}

fn faulty_cube(dimensions: usize, faults: &[(usize, usize)]) -> Collective {
    let links = cube_links(dimensions).into_iter().filter(|link| !faults.contains(link));
    let grid = Some(Grid { size: vec![2; dimensions], wraps: false });
    Collective {
        grid,
        ..Collective::new(Graph::from_links(1 << dimensions, links), Kind::Broadcast)
    }
}

/// The dimension of each step, counted from 1, of a broadcast that gives every node one copy.
fn steps(cube: &Collective) -> Vec<usize> {
    let split = wu::broadcast(&cube.graph, cube.grid.as_ref().unwrap(), cube.root).unwrap();
    assert_eq!(check(cube, &split.schedule), Ok(()));
    assert_eq!(split.schedule.calls().count(), cube.graph.nodes() - 1);
    split.dimensions.iter().map(|dimension| dimension + 1).collect()
}

#[test]
fn the_two_examples_on_a_3_cube() {
    assert_eq!(steps(&faulty_cube(3, &[(0b010, 0b011)])), [1, 3, 2]);
    assert_eq!(steps(&faulty_cube(3, &[(0b000, 0b001)])), [2, 1, 3, 2]);
}

#[test]
fn every_set_of_up_to_three_faults_in_a_4_cube() {
    let mut sets = vec![Vec::new()];
    for link in cube_links(4) {
        let small = sets.iter().filter(|set| set.len() < 3);
        sets.extend(small.map(|set| [set, &[link][..]].concat()).collect::<Vec<_>>());
    }
    let lengths: Vec<usize> =
        sets.iter().map(|faults| steps(&faulty_cube(4, faults)).len()).collect();
    let taking = |count| lengths.iter().filter(|&&length| length == count).count();
    assert_eq!((lengths.len(), taking(4), taking(5)), (5489, 2745, 2744));
    for (root, faults) in sets.iter().step_by(37).enumerate() {
        assert!(steps(&Collective { root: root % 16, ..faulty_cube(4, faults) }).len() <= 5);
    }
}

#[test]
fn a_fault_in_every_dimension_defeats_wu_but_not_the_planner() {
    let cube = faulty_cube(3, &[(0b000, 0b001), (0b100, 0b110), (0b011, 0b111)]);
    assert!(wu::schedule(&cube).unwrap_err().message.contains("no dimension"));
    assert_eq!(check(&cube, &cube.plan(1, 1).unwrap().schedule), Ok(()));
}
