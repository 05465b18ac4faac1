//! The cheapest way to give each row of a table a column of its own: the Hungarian method.

/// Returns the least total, or `None` if it is `limit` or more. Each cost is lowered to the least
/// that choosing it would add to that total. `costs` is row by row, with no more rows than columns.
pub fn reduce(costs: &mut [f64], columns: usize, limit: f64) -> Option<f64> {
    let rows = costs.len() / columns;
    let (mut row_price, mut column_price) = (vec![0.0; rows], vec![0.0; columns]);
    let mut owner: Vec<Option<usize>> = vec![None; columns];
    let (mut distance, mut before) = (vec![0.0; columns], vec![None; columns]);
    let mut order: Vec<usize> = (0..columns).collect();
    let mut total = 0.0;
    for start in 0..rows {
        // Dijkstra's search from this row to a free column. `order` begins with the settled ones.
        distance.fill(f64::INFINITY);
        let (mut row, mut via, mut reach, mut settled) = (start, None, 0.0, 0);
        let free = loop {
            let (own, base) = (&costs[row * columns..][..columns], reach - row_price[row]);
            let (mut nearest, mut least) = (settled, f64::INFINITY);
            for (place, &column) in order.iter().enumerate().skip(settled) {
                let through = base + own[column] - column_price[column];
                if through < distance[column] {
                    (distance[column], before[column]) = (through, via);
                }
                if distance[column] < least {
                    (nearest, least) = (place, distance[column]);
                }
            }
            if total + least >= limit {
                return None;
            }
            order.swap(settled, nearest);
            let column = order[settled];
            (reach, settled) = (least, settled + 1);
            let Some(next) = owner[column] else { break column };
            (row, via) = (next, Some(column));
        };
        total += reach;
        row_price[start] += reach;
        for &column in &order[..settled] {
            column_price[column] -= reach - distance[column];
            owner[column].iter().for_each(|&row| row_price[row] += reach - distance[column]);
        }
        let mut next = Some(free);
        while let Some(column) = next {
            next = before[column];
            owner[column] = next.map_or(Some(start), |earlier| owner[earlier]);
        }
    }
    for (own, row_price) in costs.chunks_mut(columns).zip(row_price) {
        own.iter_mut().zip(&column_price).for_each(|(cost, price)| *cost -= row_price + price);
    }
    Some(total)
}
