# Plays each take of the two imported files at the times in times.json, and writes where the joints are to report.json.
extends SceneTree


func _process(_delta: float) -> bool:
	quit()  # This takes effect after the frame, even if an error cuts it short.
	var reports := {}
	for file in DirAccess.get_files_at("res://"):
		if file.get_extension() in ["glb", "fbx"]:
			reports[file.get_basename()] = report(load("res://" + file).instantiate())
	FileAccess.open("res://report.json", FileAccess.WRITE).store_string(JSON.stringify(reports))
	return true


func report(model: Node) -> Dictionary:
	root.add_child(model)
	var times: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://times.json"))
	var player: AnimationPlayer = model.get_node("AnimationPlayer")
	var takes := {}
	for take in player.get_animation_list():
		player.play(take)
		takes[take] = []
		for time in times.get(take, []):
			player.seek(time, true)
			takes[take].append(places(model))
	var textures := 0
	for instance: MeshInstance3D in model.find_children("*", "MeshInstance3D"):
		for surface in instance.mesh.get_surface_count():
			var material := instance.mesh.surface_get_material(surface) as BaseMaterial3D
			textures += int(material != null and material.albedo_texture != null)
	return {"takes": takes, "textures": textures}


func places(model: Node) -> Array:
	var found := []
	for node: Node3D in model.find_children("*", "Node3D"):
		found.append(node.global_position)
		for bone in node.get_bone_count() if node is Skeleton3D else 0:
			found.append(node.global_transform * node.get_bone_global_pose(bone).origin)
	return found.map(func(place: Vector3) -> Array: return [place.x, place.y, place.z])
