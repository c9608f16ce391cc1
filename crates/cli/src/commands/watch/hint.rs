//! What a newcomer can try once the first build is done.

use rigcast_build::Plan;

use crate::render::count;

pub fn next_steps(plan: &Plan) -> Vec<String> {
    let solves = || plan.jobs.iter().flat_map(|job| job.solves.iter().map(move |solve| (job, solve)));
    // An angle of a retarget pose that is in use is the edit that is easiest to see.
    let posed = solves().find_map(|(job, solve)| {
        let (rig, pose) = (solve.target_rig(), &solve.map().target_pose);
        let joint = rig.value.as_ref()?.spec.poses.get(pose)?.keys().next()?;
        Some((
            job,
            format!(
                "change an angle of {joint} at {}",
                rig.locate(&["poses".into(), pose.into(), joint.into()], false)
            ),
        ))
    });
    let any = || solves().next().map(|(job, solve)| (job, format!("edit {}", solve.target_rig().file)));
    let Some((job, edit)) = posed.or_else(any) else {
        return vec![
            "nothing to build yet: an export rule in configs/exports/ says which clips go onto which rigs".into(),
        ];
    };
    let affected = count(plan.jobs.iter().filter(|other| other.target == job.target).count(), "output");
    vec![
        format!("next: {edit} and save; only that rig's {affected} will be rebuilt, such as {}", job.output),
        "`rigcast status --follow` shows the events in another terminal; Ctrl-C or `rigcast stop` ends this".into(),
    ]
}
