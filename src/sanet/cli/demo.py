from sanet.cli import options
from sanet.progress import log


def demo(
    output: options.OutputFolder = "out",
    model: options.ModelName = "default",
    device: options.Device = "auto",
    backbones: options.Backbones = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Render a sample focal stack and find its subject."""
    import sanet
    from sanet.batch.jobs import Job, Reading
    from sanet.batch.outputs import MaskOutputs
    from sanet.batch.planning import Writing, plan_batch
    from sanet.batch.targets import Target
    from sanet.capture.sample import CREDIT, sample_scene
    from sanet.results.claims import claim
    from sanet.results.outputs import Output, Slices

    scene, loaded = sample_scene(), sanet.load(model, device, backbones)
    settings = {"model": loaded.digest}
    outputs = MaskOutputs(Target.parse(output), settings, cutout=True, preview=True, autofocus=True)
    (plan,) = plan_batch([Job(scene.name, sample_scene, Reading())], outputs, Writing(overwrite))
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
