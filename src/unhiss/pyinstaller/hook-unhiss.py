"""What PyInstaller cannot find by following imports."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

datas = collect_data_files("unhiss")  # weights, models, page templates and their credits
hiddenimports = collect_submodules("unhiss.audio")  # which loads its parts by name
module_collection_mode = "py"  # kernels are cached, and receipts signed, by a digest of the sources
