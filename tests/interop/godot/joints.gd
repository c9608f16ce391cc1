# Plays each folder's clip.glb on its character.glb, as Godot imported them, and writes where the joints are.
extends SceneTree

const FRAMES = [0, 17, 50]


func _idle(_delta: float) -> bool:
	quit()  # Takes effect after this frame, even if an error cuts it short.
	var places := {}
	var folders := Directory.new()
	folders.open("res://cases")
	folders.list_dir_begin(true)
	var folder := folders.get_next()
	while folder:
		places[folder] = play("res://cases/" + folder)
		folder = folders.get_next()
	var file := File.new()
	file.open("res://joints.json", File.WRITE)
	file.store_string(to_json(places))
	file.close()
	return true


func play(folder: String) -> Dictionary:
	var character: Node = load(folder + "/character.glb").instance()
	var clip: Node = load(folder + "/clip.glb").instance()
	var player := AnimationPlayer.new()
	root.add_child(character)
	character.add_child(player)
	var source: AnimationPlayer = clip.get_node("AnimationPlayer")
	player.add_animation("clip", source.get_animation(source.get_animation_list()[0]))
	player.play("clip")
	var places := {}
	for frame in FRAMES:
		player.seek(frame / 30.0, true)
		places[frame] = {}
		gather(character, places[frame])
	character.free()
	clip.free()
	return places


func gather(node: Node, places: Dictionary) -> void:
	if node is Skeleton:
		for bone in node.get_bone_count():
			var place: Vector3 = (node.global_transform * node.get_bone_global_pose(bone)).origin
			places[node.get_bone_name(bone)] = [place.x, place.y, place.z]
	for child in node.get_children():
		gather(child, places)
