from sanet.cli import options
from sanet.cli.groups import ModelOptions
from sanet.progress import log


def demo(
    output: options.OutputFolder = "out",
    *,
    network: ModelOptions,
    overwrite: options.Overwrite = False,
) -> None:
    """Render a sample focal stack and find its subject."""
    from sanet.batch.jobs import Job, Reading
    from sanet.batch.outputs import Cutout, MaskOutputs
    from sanet.batch.planning import Writing, plan_batch
    from sanet.batch.targets import Target
    from sanet.capture.sample import CREDIT, render_sample
    from sanet.results.claims import claim
    from sanet.results.outputs import Output, Slices

    scene, loaded = render_sample(), network.load()
    settings = {"model": loaded.digest}
    outputs = MaskOutputs(Target.parse(output), settings, Cutout(), preview=True, autofocus=True)
    (plan,) = plan_batch([Job(scene.name, render_sample, Reading())], outputs, Writing(overwrite))
    mask = plan.outputs["mask"]
    folder = mask.path.parent / scene.name
    image = Output(folder / "all_in_focus.png", "image", mask.source)
    slices = Slices(folder / "stack/0.jpg", "slice", mask.source, count=lambda: len(scene.stack))
    with claim([image, slices], overwrite) as files:
        prediction = loaded.predict(scene)
        files.write_image(image, prediction.image)
        for index, picture in enumerate(scene.stack):
            files.write_image(slices, picture.read(), path=slices.path_of(index))
    outputs.write(prediction, plan)
    log.info("%s. Its slices are simulated from measured depth.", CREDIT)
    log.info("scene: %s", folder)
    for kind, result in plan.outputs.items():
        if result.path.exists():
            log.info("%s: %s", kind, result.path)
