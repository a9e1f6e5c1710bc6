add_layer(tuning USES base machine)
