//! Telling a ticker from a record that has been swapped, by watching whether it goes on changing.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{Contents, is_a_choice};
use crate::{
    Result, lock,
    scene::Scene,
    scene_reader::SceneReader,
    verify::{self, Change, Spot},
};

/// A spot changes by itself if it does so this many times more, over at least this long, and with no longer pause.
/// A record that is loading passes through two or three states, and is then still.
const FURTHER_CHANGES: u32 = 2;
const SHORTEST_RUN: Duration = Duration::from_millis(600);
const LONGEST_PAUSE: Duration = Duration::from_millis(3_200);
const POLL: Duration = Duration::from_millis(60);

/// A spot that is being watched.
struct Run {
    spot: Spot,
    changes: u32,
    last_change: Instant,
}

impl Contents {
    /// Fails unless every one of the `differences` keeps changing by itself, which takes a while to see. Those
    /// spots are not counted again.
    pub async fn excuse(
        &self,
        differences: &[Change],
        now: Arc<Scene>,
        reader: &SceneReader<'_>,
    ) -> Result<()> {
        if let Some(choice) = differences.iter().find(|change| is_a_choice(change)) {
            return Err(self.drift(choice, &now));
        }
        let began = Instant::now();
        let mut runs: Vec<Run> = differences
            .iter()
            .map(|it| Run { spot: it.spot.clone(), changes: 0, last_change: began })
            .collect();
        let is_proven = |run: &Run| run.changes >= FURTHER_CHANGES && run.last_change - began >= SHORTEST_RUN;
        let mut latest = reader.read_like(&self.scene, &now.window).await?;
        while !runs.iter().all(is_proven) {
            if let Some(index) =
                runs.iter().position(|it| !is_proven(it) && it.last_change.elapsed() > LONGEST_PAUSE)
            {
                return Err(self.drift(&differences[index], &now));
            }
            sleep(POLL).await;
            let next = reader.read_like(&self.scene, &now.window).await?;
            let changes = verify::changes(&latest, Some(&next));
            for run in &mut runs {
                if changes.iter().any(|it| !it.is_only_of_the_focus() && it.spot.is_same(&run.spot)) {
                    run.changes += 1;
                    run.last_change = Instant::now();
                }
            }
            latest = next;
        }
        for (run, change) in runs.iter().zip(differences) {
            let pace = (run.last_change - began) / run.changes;
            let first_change = reader.ports.activity.habit(&latest, &run.spot).first_change;
            let has_only_just_begun = |(at, still_before): (Instant, Duration)| {
                at > self.bound_at && still_before > 2 * pace + SHORTEST_RUN
            };
            if first_change.is_some_and(has_only_just_begun) {
                return Err(self.drift(change, &now));
            }
        }
        lock(&self.restless).extend(runs.into_iter().map(|run| run.spot));
        Ok(())
    }
}
